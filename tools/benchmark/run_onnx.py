"""Inference of a job's ONNX file on ONNX Runtime or OpenVINO."""

from __future__ import annotations

from tools.benchmark.job import Job, Runner


def prepare_onnxruntime(job: Job, threads: int) -> Runner:
    import onnxruntime

    settings, inputs = onnxruntime.SessionOptions(), dict(job.load("inputs"))
    settings.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(str(job.onnx), settings, ["CPUExecutionProvider"])
    return Runner(lambda: session.run(None, inputs))


def prepare_openvino(job: Job, threads: int) -> Runner:
    import openvino

    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",  # Its default is bfloat16 on CPUs that have it.
        "PERFORMANCE_HINT": "LATENCY",
    }
    request = openvino.compile_model(str(job.onnx), "CPU", settings).create_infer_request()
    inputs = dict(job.load("inputs"))
    return Runner(lambda: list(request.infer(inputs, share_inputs=True).to_tuple()))
