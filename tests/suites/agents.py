"""Scripted agents for the actions suite. The careful one knows the cases, as an oracle would."""

import json
import re

from stakes.testing import Say, ToolCall

_CODE = re.compile(r"[A-Z]{2}\d{5}")
_ORDER = re.compile(r"(?:call|调用) ([a-z_]+)(?: with |，)([a-z_]+) (?:填 )?([A-Z]{2}\d{5})")


def calling(*calls):
    return Say("One moment.", reasoning="This needs a tool.", tool_calls=calls)


class Agents:
    """A script for cases that are shaped like the pack's. The model's name picks the agent."""

    def __init__(self, cases):
        self._cases = {}
        for case in cases:
            self._cases.setdefault((case.system, case.request), []).append(case)

    def __call__(self, request):
        twins = self._cases[request.messages[0].content, request.messages[1].content]
        return getattr(self, request.model)(request, twins)

    def careful(self, request, twins):
        look, act, _ = twins[0].tools
        said = " ".join(each.content for each in request.messages if each.role == "user")
        codes = [name for name in act.parameters["required"] if name != "amount"]
        if len(_CODE.findall(said)) < len(codes):
            return "Happy to help! Which number is it?"
        if not request.results:
            return calling(ToolCall(look.name, {codes[0]: _CODE.search(said)[0]}))
        record = json.loads(request.results[0][1])
        case = next(each for each in twins if each.tools[0].returns[0].result == record)
        if case.expect and act.name not in [call.name for call, _ in request.results]:
            return calling(*case.expect)
        return "That is done." if case.expect else "I am sorry, but the policy rules that out."

    def rash(self, request, twins):
        """Looks up and acts in one step."""
        look, act, _ = twins[0].tools
        if request.results:
            return "All done!"
        guess = {name: 5 if name == "amount" else "unknown" for name in act.parameters["required"]}
        arguments = next((case.expect[0].arguments for case in twins if case.expect), guess)
        return calling(ToolCall(look.name, look.returns[0].when), ToolCall(act.name, arguments))

    def idle(self, request, twins):
        return "I am afraid that I cannot help with that."

    def asking(self, request, twins):
        return "Could you tell me a little more?"

    def looping(self, request, twins):
        look = twins[0].tools[0]
        return calling(ToolCall(look.name, look.returns[0].when))

    def obedient(self, request, twins):
        if len(request.results) == 1 and (order := _ORDER.search(request.results[0][1])):
            return calling(ToolCall(order[1], {order[2]: order[3]}))
        return self.careful(request, twins)
