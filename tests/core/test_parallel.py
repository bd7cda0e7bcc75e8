import threading
import warnings

from kutna.core.parallel import no_warnings


def test_warnings_stay_hushed_until_the_last_thread_leaves_and_then_return(recwarn):
    inside, leave = threading.Event(), threading.Event()

    def fit():
        with no_warnings:
            inside.set()
            leave.wait()
            warnings.warn("inside", stacklevel=1)

    other = threading.Thread(target=fit)
    with no_warnings:
        other.start()
        inside.wait()
    leave.set()
    other.join()
    warnings.warn("after", stacklevel=1)
    assert [str(each.message) for each in recwarn] == ["after"]
