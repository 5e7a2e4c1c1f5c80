import json
import re


def without_comments(text):
    return json.loads(re.sub(r'("(?:\\.|[^"\\])*")|//.*', lambda match: match[1] or "", text))
