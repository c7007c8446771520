import gc
from concurrent.futures import ThreadPoolExecutor

from hlo_lsp.document import collector


def test_the_collector_rests_until_the_last_pause_of_any_thread_ends():
    def pause_briefly():
        with collector.paused(is_large=False):
            pass

    with collector.paused(is_large=False), ThreadPoolExecutor() as threads:
        pause_briefly()
        threads.submit(pause_briefly).result()
        assert not gc.isenabled()
    assert gc.isenabled()
