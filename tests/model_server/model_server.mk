MODEL_SERVER := .cache/model-server
SMALL_MODEL := HuggingFaceTB/SmolLM2-135M-Instruct

# The second opinion against llama.cpp's OpenAI-compatible server, with a small open model.
.PHONY: test-model-server
test-model-server: $(READY) $(MODEL_SERVER)/model.gguf
	$(BIN)/pytest -q -m model_server tests/model_server

$(MODEL_SERVER)/model.gguf: tests/model_server/convert.py
	micromamba create -y -q -p $(abspath $(MODEL_SERVER))/llama -c conda-forge 'llama.cpp=*=cpu*'
	$(PYTHON) -m venv $(MODEL_SERVER)/converter
	$(MODEL_SERVER)/converter/bin/pip install -q --disable-pip-version-check gguf huggingface_hub safetensors
	$(MODEL_SERVER)/converter/bin/python $< $(SMALL_MODEL) $@.part
	mv $@.part $@
