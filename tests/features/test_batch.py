import pickle
import weakref

import numpy as np

from paravox.features import FeatureBatch


def test_the_jobs_of_a_worker_share_one_map_of_the_frames_and_let_go_of_it(tmp_path):
    np.arange(12, dtype=np.float32).tofile(tmp_path / "frames")
    values = np.memmap(tmp_path / "frames", np.float32, "r").reshape(-1, 2)
    sent = pickle.dumps(FeatureBatch(values, np.array([[1, 3]])))

    first, second = pickle.loads(sent), pickle.loads(sent)

    assert first[0].tolist() == [[2, 3], [4, 5]]
    assert np.shares_memory(first.values, second.values)
    mapping = weakref.ref(first.values.base)
    del first, second
    assert mapping() is None
