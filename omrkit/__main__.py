"""`python -m omrkit` is the `omrkit` command."""

import sys

from omrkit.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
