import pytest
from google.protobuf import text_format

from ge import GeError, GeWarning
from ge.formats.graphs.textproto import text_to_binary
from ge.formats.schemas import ge_ir_pb2 as ir


def parsed(text, message=ir.OpDef):
    return message.FromString(text_to_binary(text, message.DESCRIPTOR))


@pytest.mark.parametrize(
    "text",
    [
        "",
        r'''name: 'a"b' "c\'\"" type: "名\345\220\215\\"''',
        r'attr { key: "k" value { bt: "\0\01\377\x41\a\b\f\n\r\t\v\\\\477" } }',
        "id: -9223372036854775808; stream_id: 0x10, has_out_attr: True",
        "workspace: [] workspace: [1, -2] workspace: 3 is_input_const: [t, f]",
        "input_desc: < dtype: 8 shape {} > input_desc [{ dtype: DT_BF16 }, {}]",
        "name # one\n : # two\n 'a' # three",
        "attr { key: 'k' value { list { f: [1e-45, 1.5f, -inf, 1e39, -0.0, .5, 3] } } }",
        "attr { key: 'k' value { i: 0 } }",
        # The same first lines, under indentation that misleads.
        "\ninput_desc {\nshape {\n}\nsize: 1\n}\ninput_desc {\nshape {\n}\nsize: 2\n}",
        "\ninput_desc {\n  size: 1\n}\noutput_desc {\n  size: 1\n}\ninput_desc {\n  size: 1\n}",
    ],
)
def test_agrees_with_protobuf(text):
    assert parsed(text) == text_format.Parse(text, ir.OpDef())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\n\nname: "a', "line 3: a string has no closing quote"),
        ('name: "a\n"', "past the end of its line"),
        (r'name: "\q"', "invalid escape"),
        (r'name: "\777"', "invalid escape"),
        ("input_desc {", "found the end of the text"),
        ("}", "expected a field's name"),
        ("id: 9223372036854775808", "not a value"),
        ("id: 1.5", "not a value"),
        ("name: 5", "not a value"),
        ('id: "5"', "expected a value"),
        ("workspace: [1 2]", "expected ','"),
        ("input_desc { dtype: DT_NEW }", "'DT_NEW' is not a value"),
        ("attr_groups {" * 10_000, "limit of 64"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_text_is_refused_with_its_line(text, message):
    with pytest.raises(GeError, match=message):
        parsed(text)


def test_unknown_fields_are_skipped_with_a_warning():
    with pytest.warns(GeWarning, match="ignored: nmae$"):
        assert parsed('nmae: "a" attr_groups { any { thing: [1, "}"] } } id: 1') == ir.OpDef(id=1)


@pytest.mark.corpus
def test_agrees_with_protobuf_on_a_real_dump(corpus):
    text = (corpus / "graphs/ge_proto/hpa_00035_GenerateTaskAfter.txt").read_text()
    assert parsed(text, ir.ModelDef) == text_format.Parse(text, ir.ModelDef())
