import ast
import json

import numpy as np
import plotly.graph_objects as go
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fosmo.data import load_builtin
from fosmo.estimators import FOSMOClassifier
from fosmo.paths import APP_DIRECTORY
from fosmo.plots import plot_boundary, plot_steps
from fosmo.studies import best_model


@pytest.mark.slow
def test_example_notebook_runs_and_returns_figures():
    namespace, outputs = {}, []
    for cell in json.loads((APP_DIRECTORY / "examples" / "sonar.ipynb").read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            *body, last = ast.parse("".join(cell["source"])).body
            exec(ast.unparse(body), namespace)
            outputs.append(eval(ast.unparse(last), namespace))
    assert list(map(type, outputs)) == [go.Figure] * 3 + [type(None)] and len(outputs[1].frames) > 8
    assert namespace["model"].score(namespace["X"], namespace["y"]) > 0.96 and not namespace["verdict"].wins


def get_trace_points(figure, trace_name):
    traces = figure.select_traces({"name": trace_name})
    points = np.vstack([np.column_stack([trace.x, trace.y]) for trace in traces])
    return points[np.isfinite(points).all(axis=1)]


def test_boundary_and_support_vectors_match_svc_in_input_units():
    X, y = (data := load_builtin("xor", 60)).features.to_numpy() * [1, 50], data.labels
    model, reference = (make_pipeline(StandardScaler(), svm).fit(X, y) for svm in (FOSMOClassifier(), SVC()))
    figure = plot_boundary(model, X, y)
    boundary = get_trace_points(figure, "boundary")
    (x0, x1), (y0, y1) = figure.layout.xaxis.range, figure.layout.yaxis.range
    visible = boundary[((boundary > [x0, y0]) & (boundary < [x1, y1])).all(axis=1)]
    assert len(visible) > 50 and reference.decision_function(visible) == pytest.approx(0, abs=0.01)
    expected = np.array(sorted(X[reference[-1].support_].tolist()))
    assert sorted(get_trace_points(figure, "support vector").tolist()) == pytest.approx(expected)
    assert "support vector" not in [trace.name for trace in plot_boundary(model, X[::-1], y[::-1]).data]


def test_best_model_is_plotted_and_unsupported_inputs_raise():
    iris = load_builtin("iris")
    X, y = iris.features.assign(kind=list("ab") * 75), iris.labels
    assert "own margin" in plot_boundary(best_model(X, y), X, y).layout.xaxis.title.text
    with pytest.raises(TypeError, match="one of fosmo's SVMs"):
        plot_boundary(SVC().fit(iris.features, y), iris.features, y)
    with pytest.raises(ValueError, match="two classes, and y has 3"):
        plot_steps(FOSMOClassifier(), iris.features, y)
