import pickle
import random

from omrkit.batch.packed import MOST_BYTES_IN_MEMORY, Packed


def test_pages_that_outgrow_memory_come_back_in_order_in_another_process_too():
    values = {page: random.Random(page).randbytes(MOST_BYTES_IN_MEMORY // 2) for page in (3, 1, 2)}
    packed = Packed()
    for page, value in values.items():
        packed.put(page, value)
    assert list(packed) == list(pickle.loads(pickle.dumps(packed))) == [values[1], values[2], values[3]]
