import socket
import threading

import pytest

from server.operations.threads import ImpatientSocket


@pytest.mark.parametrize(("bytes_each_time", "is_cut_off"), [(0, True), (1, True), (4000, False)])
def test_a_silent_or_trickling_client_is_cut_off_and_a_slow_one_is_not(bytes_each_time, is_cut_off):
    ours, client = socket.socketpair()
    done = threading.Event()

    def send_slowly():
        with client:
            for _ in range(30):
                if not done.wait(0.05):
                    client.sendall(bytes(bytes_each_time))

    with ImpatientSocket(fileno=ours.detach()) as connection:
        connection.allowed_lag = lambda: 0.75
        sender = threading.Thread(target=send_slowly)
        sender.start()
        try:
            while connection.recv(8192):
                pass
        except ConnectionResetError:
            done.set()
        sender.join()

    assert done.is_set() == is_cut_off
