"""A loopback server with the model providers' request, reply, error and rate-limit shapes.

Set `answer` to a text, or to a function of the request's body. Each of `faults` is a status, its
headers and an error type, and answers one request. `stall` is seconds between bytes of a reply.
"""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "dummy-judge-key"
ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@contextmanager
def serve_provider(api, answer):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Provider) as server:
        server.api, server.answer, server.stall = api, answer, 0
        server.requests, server.faults, server.closing = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


class _Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.requests.append(body)
        status, headers, kind = (
            server.faults.pop(0) if server.faults else (self.check(body), {}, "")
        )
        reply = json.dumps(self.good(body) if status == 200 else self.bad(status, kind)).encode()
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            while server.stall and not server.closing.wait(server.stall):
                self.wfile.write(b" ")
            self.wfile.write(reply)

    def good(self, body):
        answer = self.server.answer(body) if callable(self.server.answer) else self.server.answer
        if self.server.api == "anthropic":
            usage = {"input_tokens": 100, "cache_read_input_tokens": 20, "output_tokens": 7}
            content = [{"type": "text", "text": answer}]
            return {"content": content, "stop_reason": "end_turn", "usage": usage}
        choice = {"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
        return {"choices": [choice], "usage": {"prompt_tokens": 120, "completion_tokens": 7}}

    def bad(self, status, kind):
        error = {"type": kind or ERRORS.get(status, "api_error"), "message": f"No: {KEY}"}
        if self.server.api == "anthropic":
            return {"type": "error", "error": error}
        return {"error": {**error, "param": None, "code": kind or None}}

    def check(self, body):
        roles = [message["role"] for message in body["messages"]]
        if self.server.api == "anthropic":
            route, is_known = "/v1/messages", self.headers["x-api-key"] == KEY
            is_valid = self.headers["anthropic-version"] == "2023-06-01" and roles == ["user"]
            is_valid = is_valid and set(body) == {"model", "max_tokens", "system", "messages"}
        else:
            route = "/v1/chat/completions"
            is_known = self.headers["authorization"] == f"Bearer {KEY}"
            is_valid = roles == ["system", "user"] and set(body) == {"model", "messages"}
        return 404 if self.path != route else 401 if not is_known else 200 if is_valid else 400

    def log_message(self, *args):
        pass
