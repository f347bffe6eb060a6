"""A file in, pages out, each with its way back to page coordinates."""
