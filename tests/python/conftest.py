import pytest
from support import serve

import tensord


@pytest.fixture(scope="session")
def server():
    with serve() as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    with tensord.Client(server.grpc) as connected:
        yield connected


@pytest.fixture
def s(client):
    """A new session, which is not made the current one."""
    session = client.create_session()
    yield session
    session.close()
