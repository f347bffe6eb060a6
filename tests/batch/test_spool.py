import pickle
import random

from omrkit.batch.spool import MAX_BYTES_IN_MEMORY, PageSpool


def test_pages_that_outgrow_memory_come_back_in_order_in_another_process_too():
    values = {page: random.Random(page).randbytes(MAX_BYTES_IN_MEMORY // 2) for page in (3, 1, 2)}
    spool = PageSpool()
    for page, value in values.items():
        spool.put(page, value)
    assert list(spool) == list(pickle.loads(pickle.dumps(spool))) == [values[1], values[2], values[3]]
