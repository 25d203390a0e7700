"""A scripted model API: Anthropic Messages, OpenAI Responses and Gemini.

A prompt that contains "PLAY name" plays that script's steps, one for each turn. A step is a shell
line, an object of arguments for the shell tool, {"tool": NAME, "input": ...}, or a function that
returns one of those when its turn comes.
"""

import json
import re
import uuid
from dataclasses import dataclass, field

from web import Handler, Request, Web

SHELL_TOOLS = {"Bash": "command", "bash": "command", "run_shell_command": "command",
               "exec_command": "cmd", "shell_command": "command"}


@dataclass
class Script:
    prompt: str
    steps: list
    results: list = field(default_factory=list)  # what the model was told of each step
    request: str = ""  # the whole of the last request, as JSON
    finished: bool = False


def flat(value):
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n".join(map(flat, value))
    return value.get("text", "") if "type" in value else flat([*map(str, value.values())])


# Each of these yields the user's side of a conversation, as (is a tool's result, text).

def anthropic_turns(body):
    for message in body["messages"]:
        content = message["content"] if message["role"] != "assistant" else []
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_result":
                mark = "[is_error] " if block.get("is_error") else ""
                yield True, mark + flat(block.get("content", ""))
            else:
                yield False, flat(block)


def openai_turns(body):
    for item in body["input"]:
        if item.get("type", "").endswith("call_output"):
            yield True, flat(item["output"])
        elif item.get("role") == "user":
            yield False, flat(item["content"])


def gemini_turns(body):
    for content in body["contents"]:
        for part in content["parts"] if content.get("role") == "user" else []:
            if "functionResponse" in part:
                yield True, flat(part["functionResponse"]["response"])
            else:
                yield False, part.get("text", "")


class ModelHandler(Handler):
    def reply(self, text, kind="application/json", status=200):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def stream(self, *items):
        self.reply("".join((f"event: {item['type']}\n" if "type" in item else "")
                           + f"data: {json.dumps(item)}\n\n" for item in items),
                   "text/event-stream")

    def anthropic(self, body, uid):
        call = self.server.next_call(body, anthropic_turns(body))
        message = {"id": "msg_" + uid, "type": "message", "role": "assistant",
                   "model": body["model"], "content": [], "stop_reason": None,
                   "usage": {"input_tokens": 9, "output_tokens": 9}}
        if not body.get("stream"):
            return self.reply(json.dumps({**message, "stop_reason": "end_turn",
                                          "content": [{"type": "text", "text": "done"}]}))
        if call:
            block = {"type": "tool_use", "id": "toolu_" + uid, "name": call[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
        self.stream({"type": "message_start", "message": message},
                    {"type": "content_block_start", "index": 0, "content_block": block},
                    {"type": "content_block_delta", "index": 0, "delta": delta},
                    {"type": "content_block_stop", "index": 0},
                    {"type": "message_delta", "usage": {"output_tokens": 9},
                     "delta": {"stop_reason": "tool_use" if call else "end_turn"}},
                    {"type": "message_stop"})

    def openai(self, body, uid):
        call = self.server.next_call(body, openai_turns(body))
        if call and isinstance(call[1], str):
            item = {"type": "custom_tool_call", "id": "ct_" + uid, "call_id": "call_" + uid,
                    "name": call[0], "input": call[1]}
        elif call:
            item = {"type": "function_call", "id": "fc_" + uid, "call_id": "call_" + uid,
                    "name": call[0], "arguments": json.dumps(call[1])}
        else:
            item = {"type": "message", "id": "msg_" + uid, "role": "assistant",
                    "content": [{"type": "output_text", "text": "done"}]}
        usage = {"input_tokens": 9, "output_tokens": 9, "total_tokens": 18}
        self.stream({"type": "response.created", "response": {"id": "resp_" + uid}},
                    {"type": "response.output_item.done", "output_index": 0, "item": item},
                    {"type": "response.completed",
                     "response": {"id": "resp_" + uid, "usage": usage}})

    def gemini(self, body):
        call = self.server.next_call(body, gemini_turns(body))
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "done"}
        usage = {"promptTokenCount": 9, "candidatesTokenCount": 9, "totalTokenCount": 18}
        answer = {"usageMetadata": usage, "candidates": [
            {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
        self.stream(answer) if "stream" in self.path else self.reply(json.dumps(answer))

    def do_POST(self):
        text = self.read_body()
        self.server.requests.append(Request(self.command, self.path, self.headers, text))
        uid = uuid.uuid4().hex[:20]
        if "count_tokens" in self.path or "countTokens" in self.path:
            self.reply('{"input_tokens": 9, "totalTokens": 9}')
        elif "/messages" in self.path:
            self.anthropic(json.loads(text), uid)
        elif "/responses" in self.path:
            self.openai(json.loads(text), uid)
        elif "generatecontent" in self.path.lower():
            self.gemini(json.loads(text))
        else:
            self.reply("{}", status=404)


class Model(Web):
    def __init__(self, **options):
        super().__init__(ModelHandler, **options)
        self.scripts = []

    def script(self, *steps):
        self.scripts.append(Script(f"PLAY {len(self.scripts)}", list(steps)))
        return self.scripts[-1]

    def next_call(self, body, turns):
        """The tool to call and its input, or None to end the turn."""
        script, results = None, []
        for is_result, text in turns:
            if is_result:
                results.append(text)
            elif numbers := re.findall(r"PLAY (\d+)", text):
                script, results = self.scripts[int(numbers[-1])], []
        tools = [tool.get("name") for group in body.get("tools", [])
                 for tool in group.get("functionDeclarations", [group])]
        shell = next((tool for tool in tools if tool in SHELL_TOOLS), None)
        if not script or not shell:  # a side request, as for a title
            return None
        script.results, script.request = results, json.dumps(body)
        script.finished = len(results) >= len(script.steps)
        if script.finished:
            return None
        step = script.steps[len(results)]
        step = step() if callable(step) else step
        if isinstance(step, str):
            step = {SHELL_TOOLS[shell]: step} | ({"description": "step"} if shell == "bash" else {})
        return (step["tool"], step["input"]) if "tool" in step else (shell, step)
