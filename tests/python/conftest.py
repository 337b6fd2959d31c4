import pytest
from server_process import Server

import tensord


@pytest.fixture(scope="session")
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    with tensord.Client(server.address) as connected:
        yield connected


@pytest.fixture
def s(client):
    """A new session, which is not made the current one."""
    session = client.create_session()
    yield session
    session.close()
