"""A JSON-RPC client for `cordon serve`."""

import json
import queue
import subprocess
import threading


class Client:
    def __init__(self, box, *flags, **options):
        self.process = box.spawn("cordon", "serve", *flags, stdin=subprocess.PIPE, **options)
        self._arrivals = queue.Queue()
        self._unclaimed = []
        self._last_id = 0
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            self._arrivals.put(json.loads(line))

    def write(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def start(self, method, **params):
        self._last_id += 1
        request = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        self.write(json.dumps(request))
        return self._last_id

    def next(self, wanted):
        while not any(wanted(message) for message in self._unclaimed):
            self._unclaimed.append(self._arrivals.get(timeout=60))
        message = next(filter(wanted, self._unclaimed))
        self._unclaimed.remove(message)
        return message

    def reply(self, id):
        return self.next(lambda message: "method" not in message and message["id"] == id)

    def result(self, id):
        reply = self.reply(id)
        assert "result" in reply, reply
        return reply["result"]

    def call(self, method, **params):
        return self.result(self.start(method, **params))

    def request(self, method):
        return self.next(lambda message: message.get("method") == method)

    def answer(self, prompt, answer):
        self.write(json.dumps({"jsonrpc": "2.0", "id": prompt["id"], "result": {"answer": answer}}))
