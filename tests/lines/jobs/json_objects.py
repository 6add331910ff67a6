import json
from pathlib import Path

text = Path("events.json").read_text()  # peak
events = json.loads(text)  # peak
print(sum(event["at"] for event in events))
