"""YOLO-NAS, the architecture of Deci AI's super-gradients (Apache-2.0), written anew.

Sizes s, m and l keep its parameter names and shapes, so checkpoints pass both ways. Size n is omrkit's own.
"""
