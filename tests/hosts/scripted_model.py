"""A loopback model that follows a script, in Anthropic's and in OpenAI's wire format.

A script maps a phrase to the turns with which to answer a conversation whose prompt holds it.
A turn is a text, or a pair of a tool's name and its input. "{repo}" is the working folder.
The phrase "A if B" answers to A only when the request also holds B, as in an agent's instructions.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

USAGE = {"input_tokens": 1000, "output_tokens": 100}
REFUSE_KEY = 401  # a turn
CALLS = ("tool_use", "function_call", "custom_tool_call")
FOLDER = re.compile(r"(?:orking directory: |<cwd>)([^\s<\\]+)")


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests, self.ids = script, [], count()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def turn(self, request):
        """The last phrase that was said picks the turns. The calls since then pick one."""
        turns, done = [], 0
        for item in request.get("messages") or request.get("input") or ():
            content = item.get("content") or []
            parts = [{"text": content}] if isinstance(content, str) else content
            done += sum(part.get("type") in CALLS for part in [item, *parts])
            if item.get("role") == "assistant":
                continue
            said = " ".join(p.get("text") or p.get("encrypted_content") or "" for p in parts)
            for phrase, answer in self.script.items():
                words, _, instruction = phrase.partition(" if ")
                if words in said and instruction in json.dumps(request):
                    turns, done = answer, 0
        turn = turns[done] if done < len(turns) else "Done."
        folder = FOLDER.search(json.dumps(request))
        return json.loads(json.dumps(turn).replace("{repo}", folder[1] if folder else "."))


def anthropic_events(turn, request, id):
    if isinstance(turn, str):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": turn}
    else:
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": turn[0], "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(turn[1])}, "tool_use"
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "content": []}
    return [
        {"type": "message_start", "message": message | {"model": request["model"], "usage": USAGE}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": USAGE},
        {"type": "message_stop"},
    ]


def openai_events(turn, request, id):
    if isinstance(turn, str):
        content = [{"type": "output_text", "text": turn}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif isinstance(turn[1], str):
        item = {"type": "custom_tool_call", "call_id": f"call_{id}"}
        item |= {"name": turn[0], "input": turn[1]}
    else:
        namespace, _, name = turn[0].rpartition(".")
        item = {"type": "function_call", "call_id": f"call_{id}", "name": name}
        item |= {"arguments": json.dumps(turn[1])} | ({"namespace": namespace} if namespace else {})
    usage = USAGE | {"total_tokens": sum(USAGE.values())}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{id}", "usage": usage}},
    ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        if self.server.turn(request) == REFUSE_KEY:
            self._refuse()
            return
        events = openai_events if "responses" in self.path else anthropic_events
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(self.server.turn(request), request, next(self.server.ids)):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def _refuse(self):
        error = {"type": "authentication_error", "message": "The key is not valid."}
        self.send_response(401)
        self.send_header("Content-Type", "application/json")
        self.send_header("x-should-retry", "false")
        self.end_headers()
        self.wfile.write(json.dumps({"type": "error", "error": error}).encode())

    def log_message(self, *args):
        pass
