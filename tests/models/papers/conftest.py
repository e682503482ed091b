import pytest

from streamer.learning.records import chats_from
from streamer.models import load_model
from tests.support import corpus_events


@pytest.fixture(scope="session")
def papers_model():
    return load_model("papers")


@pytest.fixture(scope="session")
def chats():
    return chats_from(corpus_events(8))


@pytest.fixture
def gensim():
    return pytest.importorskip("gensim", reason="gensim has no wheel for Python 3.14")
