"""The forms that chat logs come in, as data. chats.py reads them all.

They cover OpenAI's chat and Responses APIs and batch files, Anthropic's and Gemini's, ShareGPT,
LiteLLM, Langfuse and LangSmith. A name with dots is a field inside a column.
"""

# The fields in which a row may hold its list of turns.
TURNS = (
    "messages conversations conversation chat turns contents input "
    "body.messages body.input params.messages "  # batch files
    "request.messages request.contents request.input request.body.messages "
    "input.messages input.contents inputs.messages inputs.contents inputs.input"
).split()
# The fields beside that list that may hold the system prompt.
SYSTEM = "system system_instruction instructions config.system_instruction".split()
# Columns that may hold the reply. It replaces a last reply among the turns, or continues it.
REPLIES = "response output outputs completion reply choices candidates".split()

# To find an object's text, follow the first of these fields that it has, and repeat.
CONTENT = (
    "body result choices candidates generations messages message kwargs output outputs "
    "content parts value text source data"
).split()
# Only one item of these lists is read: the first of several completions, or the last turn.
ONE_OF = {"choices": 0, "candidates": 0, "generations": 0, "messages": -1}
# A part whose type starts with one of these is skipped, as is one that Gemini marks as a thought.
NOT_TEXT = ("reasoning", "thinking", "redacted", "tool", "function", "image", "base64", "server_")
DOCUMENT = "document"
# A reply failed if a field in FAILURES is set, or a field in ENDINGS has one of FAILED_ENDINGS.
FAILURES = ("refusal", "error")
ENDINGS = ("finish_reason", "stop_reason", "finishReason", "type")
FAILED_ENDINGS = frozenset("refusal content_filter safety recitation errored error".split())
# JSON in a text cell is an API's response if it has one of these fields.
OF_A_RESPONSE = (*ONE_OF, *FAILURES, "message", "usage", "body", "kwargs", "output")

ROLE_FIELDS = ("role", "from", "type")
SYSTEM_ROLES = frozenset({"system", "developer"})
USER_ROLES = frozenset({"user", "human", "prompter"})
MODEL_ROLES = frozenset("assistant gpt chatgpt model bot ai bing bard claude gemini".split())

BATCH_ID = "custom_id"  # joins a batch's results to its requests
BATCH_REQUESTS, BATCH_RESULTS = ("body", "params"), ("response", "result")

COLUMNS = frozenset(name.partition(".")[0] for name in TURNS)
