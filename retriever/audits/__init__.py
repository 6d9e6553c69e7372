"""Questions about many pairs at once: `audit`, `compare`, `discover` and `ask`.

The rules that find the parts of an instruction are in rerank/instruction/.
"""
