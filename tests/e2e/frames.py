"""HTTP/2 for the tests: a server that remembers what it was asked, and ends that a test plays."""

import collections
import email.message
import socketserver
import ssl

import h2.config
import h2.connection
import h2.events

from peers import OPEN, PATIENCE, Inside, Server, status_of
from secure import NAMES, ROOTS, certificate, root
from web import Request


class Stream:
    """What has arrived on one."""

    def __init__(self):
        self.head = self.trailers = self.reset = None
        self.interim = []
        self.body = bytearray()
        self.ended = self.ended_with_head = False

    @property
    def status(self):
        return dict(self.head)[":status"]


class End:
    """One end of a connection. It sends malformed headers too, if told to."""

    def __init__(self, secured, client):
        self.socket = secured
        self.h2 = h2.connection.H2Connection(h2.config.H2Configuration(
            client_side=client, header_encoding="latin-1", validate_outbound_headers=False,
            normalize_outbound_headers=False))
        self.streams = collections.defaultdict(Stream)
        self.stalled = set()  # the streams whose window stays shut
        self.goaway = None
        self.pongs = 0
        self.h2.initiate_connection()
        self.h2.increment_flow_control_window(1 << 30)
        self.flush()

    def flush(self):
        if data := self.h2.data_to_send():
            self.socket.sendall(data)

    def _note(self, event):
        kind = type(event).__name__
        if kind in ("RequestReceived", "ResponseReceived"):
            self.streams[event.stream_id].head = event.headers
            self.streams[event.stream_id].ended_with_head = event.stream_ended is not None
        elif kind == "InformationalResponseReceived":
            self.streams[event.stream_id].interim.append(dict(event.headers))
        elif kind == "TrailersReceived":
            self.streams[event.stream_id].trailers = dict(event.headers)
        elif kind == "DataReceived":
            self.streams[event.stream_id].body += event.data
            if event.stream_id not in self.stalled:
                self.h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
        elif kind == "StreamEnded":
            self.streams[event.stream_id].ended = True
        elif kind == "StreamReset":
            self.streams[event.stream_id].reset = event.error_code
        elif kind == "ConnectionTerminated":
            self.goaway = event.error_code
        self.pongs += kind == "PingAckReceived"

    def receive(self):
        """Returns the events, or None at the connection's end."""
        self.flush()
        if not (data := self.socket.recv(1 << 16)):
            return None
        events = self.h2.receive_data(data)
        for event in events:
            self._note(event)
        return events

    def until(self, condition):
        while not condition():
            assert self.receive() is not None, "the connection ended"
        self.flush()

    def ping(self):
        """Returns once the peer has dealt with all that was sent."""
        wanted = self.pongs + 1
        self.h2.ping(b"12345678")
        self.until(lambda: self.pongs == wanted)

    def headers(self, number, fields, end=False):
        self.h2.send_headers(number, fields, end_stream=end)
        self.flush()

    def data(self, number, data, end=False):
        for at in range(0, len(data), 16384):
            piece = data[at:at + 16384]
            self.until(lambda: self.h2.local_flow_control_window(number) >= len(piece))
            self.h2.send_data(number, piece)
        if end:
            self.h2.end_stream(number)
        self.flush()

    def stuff(self, number):
        """Sends until the stream's window stays shut, and returns how much that was."""
        sent = 0
        while sent < 1 << 26:
            for _ in range(4):
                if room := min(self.h2.local_flow_control_window(number), 16384):
                    break
                self.ping()
            else:
                break
            self.h2.send_data(number, bytes(room))
            sent += room
        return sent

    def request(self, path="/", *fields, method="GET", authority="api.test", end=True):
        number = self.h2.get_next_available_stream_id()
        self.headers(number, [(":method", method), (":scheme", "https"), (":authority", authority),
                              (":path", path), *fields], end)
        return number

    def outcome(self, number):
        stream = self.streams[number]
        self.until(lambda: stream.ended or stream.reset is not None)
        return stream

    def accept(self, path):
        """The number of the stream that asks for path."""
        def find():
            return [number for number, stream in self.streams.items()
                    if (":path", path) in (stream.head or ())]

        self.until(find)
        return find()[0]

    def answer(self, number, body=b"hello\n"):
        self.headers(number, [(":status", "200")])
        self.data(number, body, end=True)


class Handler2(socketserver.BaseRequestHandler):
    """As web.Handler, in HTTP/2 only."""

    def handle(self):
        self.request.do_handshake()
        if self.request.selected_alpn_protocol() != "h2":
            return
        end = End(self.request, client=False)
        while (events := end.receive()) is not None:
            for event in events:
                if isinstance(event, h2.events.StreamEnded):
                    self.answer(end, event.stream_id)

    def answer(self, end, number):
        stream, headers = end.streams[number], email.message.Message()
        for name, value in stream.head:
            headers["Host" if name == ":authority" else name] = value
        self.server.requests.append(
            Request(headers[":method"], headers[":path"], headers, bytes(stream.body)))
        end.answer(number, b"" if headers[":method"] == "HEAD" else b"hello\n")


class Stage:
    """A sandbox and a TLS server for api.test, for a test that plays client and server."""

    def __init__(self, box, **options):
        box.env["SSL_CERT_FILE"] = box.write(ROOTS, root()[0])
        self._identity = box.write("/tmp/server.pem", "".join(certificate("server", root(), NAMES)))
        self._box = box
        self.server = Server(box, "api.test", "other.test")
        self.inside = Inside(box, **options)

    def _secure(self, context, peer, protocols, **options):
        context.set_alpn_protocols(protocols)
        secured = context.wrap_socket(peer.socket, do_handshake_on_connect=False, **options)
        self._box.at_end(secured.close)
        return secured

    def accept(self, protocol, peer=None):
        """The server's end: an End for h2, and else a Peer."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self._identity)
        peer = peer or self.server.accept()
        peer.socket = self._secure(context, peer, [protocol], server_side=True)
        peer.socket.do_handshake()
        return End(peer.socket, client=False) if protocol == "h2" else peer

    def connect(self, protocol):
        """A client that offers only h2, and the end of a server that speaks protocol."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        peer = self.inside.ask(self.server.target)
        assert status_of(peer) == OPEN
        secured = self._secure(context, peer, ["h2"], server_hostname="api.test")
        secured.setblocking(False)
        try:  # the server's handshake comes between the hello and its answer
            secured.do_handshake()
        except ssl.SSLWantReadError:
            secured.settimeout(PATIENCE)
        server = self.accept(protocol)
        secured.do_handshake()
        return End(secured, client=True), server
