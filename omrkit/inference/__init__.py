"""A page in, boxes with their states out: the ONNX contract, scaling, tiling and suppression."""
