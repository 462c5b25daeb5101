# Each target sets up all that it needs, inside this folder.
UV := $(or $(shell command -v uv),.tools/bin/uv)
RUN := $(UV) run --frozen --extra demo

.PHONY: demo test check check-installed fix install

demo: | $(UV)
	$(RUN) --no-dev streamssl demo $(ARGS)

# The first line compiles the kernels once, before three processes each would.
test: | $(UV)
	$(RUN) streamssl label streamssl/service/demo/sample.jsonl >/dev/null
	$(RUN) --extra onnx pytest -n 3 --dist loadfile $(ARGS)

check: | $(UV)
	$(UV) lock --check
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) --extra onnx mypy

check-installed: | $(UV)
	.ci/installed

fix: | $(UV)
	$(RUN) ruff check --fix
	$(RUN) ruff format

install: | $(UV)
	$(UV) sync --frozen --all-extras --all-groups

# Debian and Ubuntu ship Python without `ensurepip`, but often with a pip of their own.
.tools/bin/uv:
	(python3 -m venv .tools && .tools/bin/pip install --quiet uv) \
	  || (rm -rf .tools && python3 -m pip install --quiet --target .tools uv) \
	  || (echo "Install uv, or pip for python3, and try again." >&2; exit 1)
