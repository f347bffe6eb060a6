"""RapidOCR reading whole pages at its default settings: `THREADS IMAGE...`."""

import os
import sys


def main(threads: str, *paths: str) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    engine = RapidOCR(params={"EngineConfig.onnxruntime.intra_op_num_threads": int(threads)})
    for path in paths:
        print(engine(path).txts)


if __name__ == "__main__":
    main(*sys.argv[1:])
