from ecsgl.core.progress import progress_bar


def test_bars_are_of_one_class_and_so_share_a_lock_and_a_thread():
    with progress_bar(2, "file") as one, progress_bar(None, "frame") as other:
        assert type(one) is type(other)
