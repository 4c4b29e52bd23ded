"""How results show themselves, and how the calls explain themselves."""

import inspect
import json
import pickle
import re
import warnings
from html.parser import HTMLParser

import numpy as np
from support import ON, Case, assert_close, main, slit

import sparvox
from sparvox import _native, _properties, _steady

NAME = "<img src=x onerror='a()'> & $1$.npy"


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


class Results(Case):
    def setUp(self):
        self.enterContext(warnings.catch_warnings(action="ignore"))
        self.enter_folder()
        np.save(NAME, slit(3).astype("u1"))
        self.results = [
            sparvox.tortuosity(NAME, 1, axis="all", fields=True, profile=True, **ON),
            sparvox.permeability(NAME, 1, voxel="1um", **ON),
            sparvox.diffusion_tensor(NAME, 1, **ON),
            sparvox.diffuse(NAME, 1, face={"z-": 1}, until=2, **ON),
            sparvox.rev(NAME, 1, sizes=3, samples=2, property="permeability", voxel="1um", **ON),
            sparvox.info(NAME),
        ]

    def test_dicts_are_strict_json_and_copies(self):
        for result in self.results:
            text = json.dumps(result.to_dict(), allow_nan=False)
            self.assertEqual(json.loads(text), result.to_dict())
            result.to_dict()["warnings"].append("changed")
            self.assertEqual(json.dumps(pickle.loads(pickle.dumps(result)).to_dict()), text)

    def test_a_notebook_shows_a_name_as_text(self):
        for page in map(Page, self.results):
            self.assertEqual(page.tags, {"div", "p", "b", "table", "tr", "th", "td"})
            self.assertIn(NAME, page.texts[0])

    def test_a_notebook_shows_numbers_and_warnings(self):
        texts = Page(self.results[0]).texts
        self.assertEqual(texts[texts.index("d_eff") :][1:4], ["0.6", "0", "0.6"])
        narrow = sparvox.permeability(slit(1), **ON)
        self.assertIn(f" {narrow.warnings[0]}.", Page(narrow).texts)

    def test_help_explains_each_attribute(self):
        for result in self.results[0]["z"], *self.results[1:]:
            explained = re.findall(r"^    (\w+): \S", type(result).__doc__, re.MULTILINE)
            self.assertEqual(set(explained), set(vars(result)))
            self.assertRaises(AttributeError, setattr, result, "shape", ())
            self.assertRaises(AttributeError, delattr, result, "shape")


class Calls(Case):
    def test_help_explains_each_argument(self):
        functions = [f for f in map(vars(sparvox).get, sparvox.__all__) if inspect.isfunction(f)]
        self.assertGreaterEqual(len(functions), 8)
        for function in functions:
            signature = inspect.signature(function)
            explained = re.findall(r"^    (\w+): \S", function.__doc__, re.MULTILINE)
            self.assertEqual(explained, list(signature.parameters))
            self.assertNotRegex(str(signature), r"\*\w|:")
            self.assertNotIn("--", function.__doc__)

    def test_a_keyword_of_another_property_is_refused(self):
        with self.assertRaisesRegex(TypeError, r"permeability\(\).*'porosity'"):
            sparvox.permeability(slit(3), porosity={True: 0.5})

    def test_a_description_alone_makes_a_call(self):
        """Tortuosity's solver stands in for that of a property which the package has never seen."""
        described = _native.properties()[0]
        columns = [(f"heat_{key}", *rest) for key, *rest in described["columns"]]
        described |= {"name": "heat-flow", "columns": columns, "tolerance": 1e-9, "scalar": "heat"}
        heat_flow = _steady.function_of(_properties.Property(0, described))
        result = heat_flow(slit(2), fields="heat", **ON)
        self.assertEqual((type(result).__name__, result.tolerance), ("HeatFlow", 1e-9))
        assert_close(result.to_dict()["heat_d_eff"], 0.5)
        assert_close(result.heat[:, 1, 1], 1 - (np.arange(6) + 0.5) / 6)


if __name__ == "__main__":
    main()
