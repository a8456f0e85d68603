from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info, threadpool_limits

from skgrf._runtime import one_blas_thread


def limits():
    return {
        each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"
    }


def test_any_thread_can_set_the_limit_of_blas_and_any_other_lift_it():
    with threadpool_limits(2), ThreadPoolExecutor(1) as other:
        before = limits()
        other.submit(one_blas_thread.__enter__).result()
        with one_blas_thread:
            assert limits() <= {1}
            other.submit(one_blas_thread.__exit__).result()
            assert limits() <= {1}
        assert limits() == before
