"""HTTP/2 under termination, frame by frame."""

import pytest
from h2.errors import ErrorCodes

from box import wait_until
from frames import Stage
from panel import open_panel
from peers import descriptors, memory_kib
from processes import worker_of
from secure import configure
from test_requests import log, rules

OK = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


@pytest.fixture
def stage(user):
    configure(user, hosts=["api.test", "other.test"])
    return Stage(user)


def assert_works(client, server, path="/twin"):
    number = client.request(path)
    server.answer(server.accept(path))
    assert client.outcome(number).body == b"hello\n"


@pytest.mark.parametrize("length", [[], [("content-length", "4")]], ids=["open", "stated"])
def test_heads_bodies_and_trailers_pass_both_ways(stage, length):
    client, server = stage.connect("h2")
    fields = [("te", "trailers"), ("x-a", "1"), ("x-a", "2"), *length]
    sent = client.request("/a?b", *fields, method="POST", end=False)
    got = server.accept("/a?b")
    client.data(sent, b"ping")
    client.headers(sent, [("x-sum", "7")], end=True)
    request = server.outcome(got)
    assert sorted(request.head) == sorted([(":method", "POST"), (":scheme", "https"),
                                           (":authority", "api.test"), (":path", "/a?b"), *fields])
    assert (request.body, request.trailers) == (b"ping", {"x-sum": "7"})

    server.headers(got, [(":status", "103"), ("link", "</s>")])
    server.headers(got, [(":status", "200"), *length])
    server.data(got, b"pong")
    server.headers(got, [("grpc-status", "0")], end=True)
    response = client.outcome(sent)
    assert response.interim == [{":status": "103", "link": "</s>"}]
    assert response.head == [(":status", "200"), *length]
    assert (response.body, response.trailers) == (b"pong", {"grpc-status": "0"})
    assert_works(client, server)
    assert stage.server.is_untouched() and stage.inside.end() == ""


@pytest.mark.parametrize("method, head", [
    ("GET", [(":status", "200"), ("grpc-status", "12")]),
    ("GET", [(":status", "204")]),
    ("HEAD", [(":status", "200"), ("content-length", "9")])])
def test_a_head_that_ends_its_stream_stays_one(stage, method, head):
    client, server = stage.connect("h2")
    sent = client.request(method=method)
    got = server.accept("/")
    assert server.streams[got].ended_with_head
    server.headers(got, head, end=True)
    assert client.outcome(sent).head == head and client.streams[sent].ended_with_head
    assert_works(client, server)


def test_streams_reach_an_http1_server_over_a_connection_each(stage):
    client, first = stage.connect("http/1.1")
    slow = client.request("/slow", ("cookie", "a=1"), ("cookie", "b=2"), ("host", "API.test"))
    assert first.head() == "GET /slow HTTP/1.1\r\nHost: api.test\r\ncookie: a=1; b=2\r\n\r\n"
    quick = client.request("/quick", method="PUT", end=False)
    client.data(quick, b"up")
    client.headers(quick, [("x-sum", "7")], end=True)
    second = stage.accept("http/1.1")
    assert "Transfer-Encoding: chunked" in second.head() and second.chunks() == b"up"
    assert second.head() == "x-sum: 7\r\n\r\n"
    second.send("HTTP/1.1 200 OK\r\nKeep-Alive: 5\r\nTransfer-Encoding: chunked\r\n\r\n"
                "2\r\nok\r\n0\r\nX-Sum: 8\r\n\r\n")
    response = client.outcome(quick)
    assert (response.head, response.trailers) == ([(":status", "200")], {"x-sum": "8"})
    first.send(OK)
    assert client.outcome(slow).body == b"ok"
    again = client.request("/again", method="POST")
    assert first.head() == "POST /again HTTP/1.1\r\nHost: api.test\r\nContent-Length: 0\r\n\r\n"
    first.send(OK)
    assert client.outcome(again).body == b"ok" and stage.inside.end() == ""


@pytest.mark.parametrize("framing", ["Content-Length: 9\r\n\r\n", "\r\n",
                                     "Transfer-Encoding: chunked\r\n\r\n9\r\n"])
def test_a_response_that_is_cut_resets_its_stream(stage, framing):
    client, server = stage.connect("http/1.1")
    number = client.request()
    server.head()
    server.send(f"HTTP/1.1 200 OK\r\n{framing}part")
    client.until(lambda: client.streams[number].body)
    server.finish()
    assert client.outcome(number).reset == ErrorCodes.INTERNAL_ERROR


def test_a_bad_stream_reaches_no_server_and_harms_no_other(stage):
    client, server = stage.connect("h2")
    bystander = client.request("/bystander")
    answered = {
        "421": client.request(authority="other.test"),
        "400": client.request("/", ("host", "other.test")),
        "431": client.request("/", *[(f"x-{n}", "v" * 4000) for n in range(17)])}
    malformed = [
        client.request("/", ("x", "1\r\nHost: other.test")),
        client.request("/ HTTP/1.1\r\nHost: other.test\r\n\r\nGET /"),
        client.request("https://other.test/"),
        client.request(method="GET /other"),
        client.request(authority="api.test\r\nX: 1"),
        client.request("/", ("x: 1\r\ny", "2")),
        client.request("/", ("transfer-encoding", "chunked")),
        client.request("/", ("connection", "upgrade"), ("upgrade", "websocket")),
        client.request("/", ("content-length", "5")),
        client.request("/", (":protocol", "websocket"), method="CONNECT", end=False)]
    tunnel = client.h2.get_next_available_stream_id()
    client.headers(tunnel, [(":method", "CONNECT"), (":authority", "other.test:443")])
    assert {client.outcome(number).status: number for number in answered.values()} == answered
    assert {client.outcome(number).reset for number in malformed} == {ErrorCodes.PROTOCOL_ERROR}
    assert client.outcome(tunnel).status == "400"
    assert_works(client, server)
    server.answer(server.accept("/bystander"))
    assert client.outcome(bystander).body == b"hello\n" and len(server.streams) == 2
    said = stage.inside.end()
    assert "another host" in said and "malformed" in said and "over 64 KiB" in said


def test_a_body_longer_than_stated_never_looks_whole(stage):
    client, server = stage.connect("http/1.1")
    number = client.request("/", ("content-length", "4"), method="POST", end=False)
    client.data(number, b"1234")
    assert server.head().startswith("POST") and server.read(3) == b"123"
    client.data(number, b"GET /hidden HTTP/1.1\r\n\r\n", end=True)
    assert client.outcome(number).reset == ErrorCodes.PROTOCOL_ERROR
    with pytest.raises((OSError, AssertionError)):
        server.read(1)


def test_a_reset_passes_either_way(stage):
    client, server = stage.connect("h2")
    cancelled, refused = client.request("/cancelled"), client.request("/refused")
    server.h2.reset_stream(server.accept("/refused"), ErrorCodes.REFUSED_STREAM)
    server.flush()
    assert client.outcome(refused).reset == ErrorCodes.REFUSED_STREAM
    client.h2.reset_stream(cancelled)
    client.flush()
    assert server.outcome(server.accept("/cancelled")).ended
    server.until(lambda: server.streams[server.accept("/cancelled")].reset == ErrorCodes.CANCEL)
    assert_works(client, server)


def test_an_early_answer_ends_the_upload(stage):
    client, server = stage.connect("h2")
    number = client.request(method="PUT", end=False)
    server.answer(got := server.accept("/"), b"enough")
    server.h2.reset_stream(got)
    server.flush()
    assert client.outcome(number).body == b"enough" and client.streams[number].ended
    client.data(number, bytes(300000))
    client.until(lambda: client.streams[number].reset == ErrorCodes.NO_ERROR)
    assert_works(client, server)


def test_a_server_that_leaves_takes_its_client_along(stage):
    client, server = stage.connect("h2")
    assert_works(client, server)
    server.h2.close_connection()
    server.flush()
    client.until(lambda: client.goaway == ErrorCodes.NO_ERROR)
    assert stage.inside.end() == ""


@pytest.mark.parametrize("upload", [False, True], ids=["download", "upload"])
def test_a_stream_that_stalls_holds_little_and_stops_no_other(stage, upload):
    client, server = stage.connect("h2")
    sent = client.request(method="PUT", end=not upload)
    got = server.accept("/")
    writer, written, reader, read = ((client, sent, server, got) if upload else
                                     (server, got, client, sent))
    reader.stalled.add(read)
    if not upload:
        server.headers(got, [(":status", "200")])
    size = writer.stuff(written)
    assert 65535 < size < 1 << 20
    assert_works(client, server)
    reader.h2.increment_flow_control_window(1 << 20, read)
    reader.until(lambda: len(reader.streams[read].body) == size)


def test_the_limit_on_streams_and_what_they_leave_behind(stage):
    client, server = stage.connect("h2")
    client.ping()
    worker = worker_of(stage.inside.pid)
    before = descriptors(worker), memory_kib(worker)
    assert client.h2.remote_settings.max_concurrent_streams == 256
    numbers = [client.request(f"/{n}") for n in range(256)]
    for n in range(256):  # more than the server takes at once
        server.answer(server.accept(f"/{n}"), str(n).encode())
    assert [int(client.outcome(number).body) for number in numbers] == list(range(256))
    assert descriptors(worker) == before[0] and memory_kib(worker) < before[1] + 16384
    client.socket.close()
    server.until(lambda: server.goaway is not None)
    wait_until(lambda: descriptors(worker) == before[0] - 2, "both sockets to close")


def test_the_limit_on_all_of_a_commands_streams(stage):
    for _ in range(4):
        full, _ = stage.connect("h2")
        numbers = [full.request() for _ in range(256)]
        full.ping()
    client, server = stage.connect("h2")
    assert client.outcome(client.request()).reset == ErrorCodes.REFUSED_STREAM
    full.h2.reset_stream(numbers[0])
    full.ping()
    assert_works(client, server)
    assert "over 1,024 HTTP/2 streams" in stage.inside.end()


def test_a_flood_of_resets_ends_its_connection_only(stage):
    bystander = stage.connect("h2")
    client, _ = stage.connect("h2")
    for _ in range(1300):
        number = client.h2.get_next_available_stream_id()
        client.h2.send_headers(number, [(":method", "GET"), (":scheme", "https"),
                                        (":authority", "api.test"), (":path", "/")])
        client.h2.reset_stream(number)
    client.until(lambda: client.goaway is not None)
    assert client.goaway == ErrorCodes.ENHANCE_YOUR_CALM
    assert_works(*bystander)
    assert "streams were reset" in stage.inside.end()


def test_what_is_not_http2_ends_its_connection(stage):
    client, _ = stage.connect("h2")
    client.socket.sendall(b"\0\0\1\0\0\0\0\0\0x")  # DATA outside a stream
    client.until(lambda: client.goaway == ErrorCodes.PROTOCOL_ERROR)
    assert "HTTP/2 connection was ended" in stage.inside.end()


def test_a_host_that_is_taken_off_the_list_gets_no_further_stream(user, stage):
    client, server = stage.connect("h2")
    assert_works(client, server)
    configure(user, hosts=["other.test"])
    assert client.outcome(client.request("/late")).status == "403"
    assert len(server.streams) == 1


def test_a_stream_that_waits_for_a_person_holds_up_no_other(user):
    stage = Stage(user, flags=rules("api.test", askWrite=["api.test"]), terminal=True)
    client, server = stage.connect("h2")
    asked = client.request("/asked", method="POST")
    stage.inside.screen.expect("POST", "/asked")
    assert_works(client, server)
    assert len(server.streams) == 1
    stage.inside.screen.answer("y")
    server.answer(server.accept("/asked"))
    assert client.outcome(asked).status == "200"


def test_denying_a_host_in_the_panel_cuts_its_streams(user):
    configure(user)
    screen = open_panel(user)
    screen.send("5")
    stage = Stage(user)
    client, server = stage.connect("h2")
    client.request("/1"), client.request("/2")
    server.accept("/2")
    screen.expect(f"allow  {stage.server.target}", "1 open")
    screen.send("Gd")
    for end in client, server:
        with pytest.raises((OSError, AssertionError), match="reset|ended|EOF|Broken pipe"):
            end.until(lambda: False)
    stage.inside.end()


def test_the_log_has_the_one_connection_and_all_its_bytes(user, stage):
    client, server = stage.connect("h2")
    numbers = [client.request(f"/{n}") for n in range(3)]
    for n, number in enumerate(numbers):
        server.answer(server.accept(f"/{n}"), bytes(10000))
        client.outcome(number)
    stage.inside.end()
    opened, closed = log(user)
    assert opened["verdict"] == "allow" and 30000 < closed["received"] < 31000
