"""What a model says about its answer: that it doubts it, takes it back, or hopes that it helps."""

import re

_FLAGS = re.IGNORECASE | re.MULTILINE
_NEW_CLAUSE = r"(?:^|[.,!] |\bbut )[ *(]{0,9}"

RETRACTION = re.compile(
    r"\bI(?: have|'ve)? (?:made an? (?:\w+ )?(?:mistake|error)|miscalculated|misread|was wrong)"
    r"|\b(?:that|this)(?: is| was|'s) (?:wrong|incorrect|not (?:right|correct))\b"
    r"|\blet me (?:correct|fix|redo)\b|\bmy (?:mistake|apologies)\b|\bscratch that\b"
    rf"|{_NEW_CLAUSE}(?:correction|oops|sorry)\b|更正|算错",
    _FLAGS,
)
DOUBT = re.compile(
    rf"{_NEW_CLAUSE}(?:(?:wait|actually|hm+|alternatively|hold on|or (?:maybe|perhaps))\b|no,)"
    r"|^\W{0,9}or\b|\bon (?:a )?(?:second|reflection)|\bI (?:meant?|forgot|missed)\b"
    r"|\binstead\b(?! of)|\b(?:could|might|may) also be\b|\b(?:should|must) (?:\w+ly )?"
    r"(?:be|have been) (?!(?:noted|rounded|given|treated|taken|seen|used|read)\b)|等等|不对|应该是",
    _FLAGS,
)
# A sentence to the person in the chat. An instruction to the learner has no such "I" or "me".
_CLOSING = re.compile(
    r"[ *_(]{0,9}(?:(?:please|just) )?(?:let me know|(?:I )?hope (?:this|that|it)\b"
    r"|would you like|do you (?:want|need) (?:me|an)|(?:shall|should) I\b|want me to"
    r"|is there anything|good luck|thanks?(?: you)?(?: for|[.!])|happy to help"
    r"|I(?:'m|'d|'ll| am| would| will| can) (?:be )?(?:happy|glad|ready|refine|adjust|also|wait)"
    r"|feel free to (?:ask|share|send|provide|reach|let|give me)"
    r"|if you(?:'d| would)? (?:like|want|need|have|wish)\b[^\n]{0,120}\b(?:me|I|ask|feel free)\b"
    r"|(?:send|share|provide|give)(?: me)? (?:the next|another|more) (?:batch|data)"
    r"|希望(?:这|能|对)|请(?:随时)?告诉我|如(?:果|有|需)[^\n]{0,40}(?:告诉我|告知|我可以))",
    re.IGNORECASE,
)
# A last sentence on how well a description will do. With a number, it may be a part of the rule.
_HOPE = re.compile(
    r"\n\nTh(?:is|e) (?:new|updated|revised) (?:model |pattern )?descriptions? "
    r"(?:should|will|aims to) (?:improve|lead to|help|result in)\b[^\n\d.:]{0,200}\.?\Z"
)
_SENTENCE_START = re.compile(r"(?<=[^\s:：])[ \t]{0,9}\n\s{0,9}|(?<=[.!?]) +|(?<=[。！？])|\A\s*")
_COMMENT = re.compile(r"\n\n(?:This|These)\b[^\n]*\Z")
CLOSING_LENGTH = 600  # Characters, from the end.


def without_closing(text: str) -> str:
    """Drop the words with which a reply takes its leave, unless they are quoted."""
    for gap in _SENTENCE_START.finditer(text, max(0, len(text) - CLOSING_LENGTH)):
        kept = text[: gap.start()]
        is_quoted = kept.count('"') % 2 or kept.count("```") % 2
        if _CLOSING.match(text, gap.end()) and not is_quoted:
            if "\n" not in gap[0]:  # A comment that leads up to them goes too.
                kept = _COMMENT.sub("", kept)
            text = re.sub(r"\n[-*_]{3,}\Z", "", kept.rstrip()).rstrip()
            break
    return _HOPE.sub("", text)
