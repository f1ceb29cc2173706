"""The pieces that patterns are made of, for each kind of text."""

from benchmarks.readers.fuzzing import COUNTER, Syntax


def _syntax(pieces: str, openings: str = "") -> Syntax:
    """Each is a list with a broken bar between its items."""
    return Syntax((*_ANYWHERE, *pieces.split("¦")), ("", *filter(None, openings.split("¦"))))


_ANYWHERE = (" ", " ", "\n", "\n", "\t", "a", "a ", "1", ".", ",", ":", "-", "*", "_", "語", "\u0301\u0316", COUNTER)

SPEECH = _syntax(
    "?¦!¦(¦;¦—¦'¦\"¦`¦```¦@¦@Ann¦Ann¦QA ¦with ¦a CFO¦ or ¦Oslo, ¦please ¦thanks ¦stop ¦:x¦ because¦é¦ﷺ¦😀¦http://a¦)",
    "Ship? with¦debate:¦decided¦decisions ¦next ¦I vote ¦aside¦hey ¦Ann, ¦ask ¦Oslo, ¦what did we decide about ",
)
DATE = _syntax("1st¦of ¦March ¦/¦2030¦in ¦ weeks¦٣¦9999", "in ¦1 March ¦2030-")
DECISION = _syntax("owner ¦owner <@¦<@U1>¦>¦, review ¦on ¦;¦(¦)", "Ship, review ¦Ship, owner ")
WIRE = _syntax("<¦>¦|¦<@¦<@U1>¦<@U1|¦<#C1|¦<!date^¦<http://a|¦&¦&amp;¦&lt;¦`¦~¦of ¦\u200b¦/¦://", "<@U1>¦<¦<a")
MARKDOWN = _syntax(
    '#¦# a\n¦>¦> ¦- ¦1. ¦    ¦`¦``¦```¦```\n¦~~~¦|¦a|¦-|¦|a\n¦a\n¦\n\n¦=\n¦[¦]¦](¦![¦]: ¦[a]: b\n¦(¦)¦"¦\\¦<¦<!¦<@¦@¦'
    "@here¦&¦&#0¦**¦~¦http://a¦:a¦😀¦[a](http://a)¦[a](http://a/¦<http://a/¦www.¦<1¦&lt;",
    "a|b\n-|-\n¦```\n¦> ¦- ¦`a` <!x ¦[a]: ¦" + "a|" * 200 + "\n" + "-|" * 200 + "\n",
)
REPLY = _syntax(
    '<think>¦</think>¦<tool_call>¦</tool_call>¦<agent name="¦<agent name="Bob">¦<agent a=¦</agent>¦<task>¦</task>¦'
    "<response>¦</response>¦<|a|>¦<¦>¦[¦Ann: ¦Bob: ¦\nBob: ¦QA ¦I ¦ASK: ¦PASS¦#¦!¦`¦```\n¦    ¦\n\n¦a.\n¦(",
    "<think>¦<response>¦<task>¦Ann: ¦Bob: ¦a\nBob: ¦a.\n<tool_call>¦" + "<task>" * 60 + "¦" + "<think></think>" * 60,
)
JSON = _syntax(
    '{¦}¦[¦]¦"¦"¦\'¦“¦”¦\\¦\\"¦\\u¦"a"¦"a":¦"a",¦"a §",¦{"a":1},¦a:¦//¦/*¦#¦(¦)¦```¦true¦false¦e¦- a\n¦vote ¦why: ',
    '{"a":¦{"a": "¦{a:¦["¦[{¦{"options": [¦{"asked": [¦{"reasons": [¦{"criteria": [¦{"findings": [¦{"choice": "¦{"a',
)
QUOTES = _syntax(
    '"¦“¦”¦„¦«¦»¦「¦\'¦‘¦’¦> ¦"a §" ¦"a a" ¦a 1¦a 1. A¦~~¦^¦[¦](¦(¦| ¦- ¦(a) ¦:\n¦```¦\t¦@@ -1 +1,999999 @@\n¦+¦\\¦é¦ﷺ',
    '"¦“',
)
FIGURES = _syntax("9¦0¦ 000¦,000¦1.¦+¦/¦^¦(¦)¦%¦k¦$¦EUR ¦|¦§+¦§,¦Phase ¦clause ¦http://a", "1¦(¦9^")
YAML = _syntax(
    "[¦]¦{¦}¦\"¦'¦- ¦? ¦: ¦#¦&a ¦*a¦!¦|¦>¦%¦---\n¦\\¦a: b\n¦a§: b\n¦  ¦a, ¦a§, ¦<<: ¦{says: a§}, ¦\u00a0",
    "name: ¦name: a\nagents:\n- name: a\n  instructions: ¦name: a\nagents: [¦name: a\nstop_when: [¦"
    "name: a\nagents: [{name: a, instructions: b}]\n¦name: a\nagents: [{name: a, instructions: b}]\npattern: [",
)
TOOL = _syntax('\x1b[¦\x1b¦;¦\r¦\x00¦://¦@¦?¦&¦=¦{¦[¦]¦}¦"¦\\¦"a§":1,¦(¦)¦+¦monty', '{"a":¦{¦a://b:')
EVENTS = _syntax("data:¦data: a\n¦data: {\n¦event: a\n¦id: ¦retry: ¦\r¦\r\n¦\n\n", "data: ")
