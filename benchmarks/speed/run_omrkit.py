"""omrkit from Python, as a user would call it: `detect` for one file and `detect_many` for more. `FILE...`"""

import json
import sys

import omrkit


def main(*paths: str) -> None:
    detector = omrkit.Detector()
    for result in detector.detect_many(paths) if len(paths) > 1 else [detector.detect(paths[0])]:
        print(json.dumps(result.to_dict()))


if __name__ == "__main__":
    main(*sys.argv[1:])
