from vllm.platforms.cpu import CpuPlatform


class TransformersPlatform(CpuPlatform):
    @classmethod
    def import_kernels(cls):
        """There are none to import."""

    @classmethod
    def uses_standalone_cpu_model_runner(cls):
        return True

    @classmethod
    def check_and_update_config(cls, vllm_config):
        vllm_config.parallel_config.worker_cls = "vllm_on_cpu.worker.TransformersWorker"
        # The worker finishes each step before the next, and reads a prompt in one pass.
        scheduling = vllm_config.scheduler_config
        scheduling.async_scheduling = scheduling.enable_chunked_prefill = False
        if model := vllm_config.model_config:
            scheduling.max_num_batched_tokens = model.max_model_len
