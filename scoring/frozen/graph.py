"""Any other model, as an ONNX graph that is limited to plain arithmetic."""

from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from scoring.archive import refusing_damage
from scoring.errors import ModelError
from scoring.fields import Field
from scoring.frozen.base import Bytes, Frozen, Unscorable
from scoring.frozen.encoded import Encoded

# No loops, no random numbers and no custom code.
OPERATORS = frozenset(
    """
    Abs Add And ArgMax ArgMin ArrayFeatureExtractor BatchNormalization Binarizer Cast CastLike
    CategoryMapper Ceil Clip Concat Constant Div Elu Equal Erf Exp FeatureVectorizer Flatten Floor Gather
    GatherElements Gelu Gemm Greater GreaterOrEqual HardSigmoid Identity Imputer IsNaN LabelEncoder
    LayerNormalization LeakyRelu Less LessOrEqual LinearClassifier LinearRegressor Log LogSoftmax MatMul Max
    Mean Min Mul Neg Normalizer Not OneHotEncoder Or PRelu Pow Reciprocal ReduceL1 ReduceL2 ReduceLogSumExp
    ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Relu Reshape SVMClassifier
    SVMRegressor Scaler Selu Shape Sigmoid Sign Slice Softmax Softplus Softsign Split Sqrt Squeeze Sub Sum
    Tanh Transpose TreeEnsembleClassifier TreeEnsembleRegressor Unsqueeze Where Xor
    """.split()  # noqa: SIM905
)
# These build a tensor of a stated size, which is allowed only where no applicant's values can change it.
_SIZED_BY = {"ConstantOfShape": 0, "Expand": 1}
# The runtime picks its order of arithmetic by the size of a batch, so every batch has this size.
BATCH = 256


def require_runtime() -> None:
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        raise ModelError("This model runs through ONNX. Install the extra: pip install 'reasonbook[onnx]'.")


def check_graph(model: Any) -> None:
    graph = model.graph
    fixed = {tensor.name for tensor in graph.initializer} - {each.name for each in graph.input}
    for node in graph.node:
        if node.op_type == "Shape" or fixed.issuperset(node.input):
            fixed.update(node.output)
        sized = node.op_type in _SIZED_BY and node.input[_SIZED_BY[node.op_type]] in fixed
        if not (sized or node.op_type in OPERATORS) or node.domain not in ("", "ai.onnx", "ai.onnx.ml"):
            raise ModelError(f"The ONNX operator {node.op_type[:60]} is not allowed in a credit model.")
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    tensors = [*graph.initializer, *(t for each in attributes for t in (each.t, *each.tensors))]
    sparse = graph.sparse_initializer or any(each.HasField("sparse_tensor") for each in attributes)
    nested = model.functions or any(each.HasField("g") or each.graphs for each in attributes)
    if sparse or nested or any(tensor.external_data or tensor.data_location for tensor in tensors):
        raise ModelError("The ONNX model must be one plain graph, with dense weights in the same file.")


class Input(Frozen):
    """One of the graph's inputs, which takes the next `width` columns."""

    name: str
    type: Literal["float32", "float64", "int32", "int64", "text"]
    width: PositiveInt = 1
    flat: bool = False
    texts: tuple[str, ...] = ()  # For text, the string that each code in the column stands for.


class Graph(Encoded):
    method: ClassVar[str] = "sampled"

    form: Literal["graph"] = "graph"
    inputs: tuple[Input, ...]
    output: str
    output_column: NonNegativeInt
    onnx: Bytes

    def check(self, fields: Sequence[Field]) -> None:
        super().check(fields)
        if sum(each.width for each in self.inputs) != len(self.columns):
            raise ValueError("the graph's inputs do not match its columns")

    @cached_property
    def _session(self) -> Any:
        require_runtime()
        import onnx
        import onnxruntime

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = settings.inter_op_num_threads = 1
        settings.log_severity_level = 4
        settings.add_session_config_entry("session.load_model_format", "ONNX")
        with refusing_damage("ONNX model"):
            check_graph(onnx.load_model_from_string(self.onnx.tobytes()))
            return onnxruntime.InferenceSession(self.onnx.tobytes(), settings, ["CPUExecutionProvider"])

    def raw(self, values: np.ndarray) -> np.ndarray:
        return self.run(self.encode(values))

    def run(self, encoded: np.ndarray) -> np.ndarray:
        count = encoded.shape[1]
        padded = np.pad(encoded, ((0, 0), (0, -count % BATCH)), mode="edge") if count else encoded
        feed, output = self._feed(padded), np.empty(padded.shape[1])
        for first in range(0, count, BATCH):
            rows = np.arange(first, first + BATCH)
            scores = self._run_batch(feed, rows)
            if scores is None:
                # One value that the graph rejects, such as an unseen category, fails the whole batch.
                alone = (self._run_batch(feed, np.full(BATCH, row)) for row in rows)
                scores = np.array([np.nan if each is None else each[0] for each in alone])
            output[rows] = scores
        return output[:count]

    def _run_batch(self, feed: dict[str, np.ndarray], rows: np.ndarray) -> np.ndarray | None:
        session = self._session
        try:
            (result,) = session.run([self.output], {name: cells[rows] for name, cells in feed.items()})
            return result.reshape(BATCH, -1)[:, self.output_column].astype(float)
        except Exception:
            # The runtime's errors share no base class, and their messages can quote an applicant's values.
            return None

    def _feed(self, encoded: np.ndarray) -> dict[str, np.ndarray]:
        feed, start = {}, 0
        for each in self.inputs:
            rows = encoded[start : start + each.width].T
            if not each.type.startswith("float"):
                low, high = (0, len(each.texts)) if each.type == "text" else (-(2**31), 2**31)
                if (unfit := (rows != np.floor(rows)) | (rows < low) | (rows >= high)).any():
                    row, column = np.argwhere(unfit)[0]
                    raise Unscorable(self.columns[start + column].field, int(row))
            rows = (
                np.array(each.texts, object)[rows.astype(int)]
                if each.type == "text"
                else rows.astype(each.type)
            )
            feed[each.name] = rows[:, 0] if each.flat else rows
            start += each.width
        return feed
