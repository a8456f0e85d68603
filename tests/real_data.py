import pytest


def fetch_or_skip(fetcher, **options):
    """Load a data set from the cache. Tests never download."""
    try:
        return fetcher(download_if_missing=False, **options)
    except FileNotFoundError:
        pytest.skip(f"needs real data: run skgrf.datasets.{fetcher.__name__} once")
