PYTHON ?= python3
PORT ?= 8000

BIN := .venv/bin
NODE_BIN := node_modules/.bin
# `$(HAS)/site` stands for the packages in requirements/site.txt, and so for each list there.
HAS := .venv/installed
NODE_MODULES := node_modules/.installed
NODE_LINTERS := node_modules/.linters
RUNTIME := build/runtime/.built
# The oldest scikit-learn that bayesdoc works with, kept apart from the newest.
OLDEST_SKLEARN := .venv/oldest-sklearn

NPM_CI := npm ci --ignore-scripts --loglevel=error
ESBUILD := $(NODE_BIN)/esbuild --bundle --minify --target=es2022 --log-level=warning
BYTECODE := node playground/assemble/in-pyodide.mjs playground.assemble.bytecode
FONTS := --loader:.woff2=file --loader:.woff=empty --loader:.ttf=empty

.PHONY: help serve site zensical test test-library test-pyodide test-sklearn test-firefox test-webkit lint format bench browser wheel limits theme playground notices clean
.DELETE_ON_ERROR:
# Two runs of pip must not share an environment.
.NOTPARALLEL:

help: ## List these commands
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/make \1\t\2/p' Makefile | expand -t 20

serve: site ## Build the book and the playground, and serve them on localhost (PORT=8000)
	@echo "Book:       http://localhost:$(PORT)/"
	@echo "Playground: http://localhost:$(PORT)/playground/index.html"
	@$(BIN)/python -m http.server $(PORT) --bind 127.0.0.1 --directory site

site: theme playground notices ## Write the book, its PDF and notebooks, and the playground to site/
	NO_MKDOCS_2_WARNING=1 $(BIN)/python -m mkdocs build --strict
	$(BIN)/python -m theme.handouts site

# Its cache does not know that the pages depend on the library.
zensical: theme playground notices $(HAS)/zensical ## Build the same site with Zensical, in build/zensical/
	$(BIN)/python -m zensical build --clean --strict --config-file zensical.yml
	$(BIN)/python -m theme.handouts build/zensical

# In order of name the browser's long tests come first, so neither worker is left waiting at the end.
test: site $(HAS)/test $(HAS)/data browser ## Test the library, the book and the playground (ARGS goes to pytest)
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder \
		--ignore=tests/wasm $(ARGS)

test-pyodide: $(RUNTIME) $(HAS)/test ## Run the library's tests again, in the browser's Python
	$(BIN)/python -m pytest tests/wasm $(ARGS)

test-library: ## Run the library's tests on another Python and NumPy (PYTHON=python3.11 NUMPY=2.0.0)
	scripts/test-library.sh "$(PYTHON)" "$(NUMPY)" $(ARGS)

# That version passes SciPy an option that SciPy has since deprecated.
test-sklearn: $(OLDEST_SKLEARN)/.installed ## Run the tests of scikit-learn's tools on its oldest supported version
	PYTHONPATH=$(OLDEST_SKLEARN) OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest \
		-W 'ignore:scipy.optimize:DeprecationWarning' tests/learning/test_sklearn.py \
		tests/learning/test_costs.py tests/learning/test_cost_classifier.py $(ARGS)

test-firefox: site $(HAS)/firefox ## Drive the playground in Firefox, through geckodriver
	$(BIN)/python -m pytest tests/browser/other_browsers.py -k firefox $(ARGS)

test-webkit: site $(HAS)/firefox ## Drive the playground in WebKitGTK, through WebKitWebDriver
	xvfb-run -a $(BIN)/python -m pytest tests/browser/other_browsers.py -k webkit $(ARGS)

lint: $(HAS)/lint $(NODE_LINTERS) limits ## Check style, types and the order of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(NODE_BIN)/biome ci --error-on-warnings .
	$(NODE_BIN)/tsc

format: $(HAS)/format $(NODE_LINTERS) ## Format the source in place
	$(BIN)/ruff format .
	$(NODE_BIN)/biome check --write .

bench: playground $(HAS)/bench $(HAS)/data browser ## Time the library and the playground beside their peers (ARGS goes to the benchmark)
	$(BIN)/python -m benchmarks $(ARGS)

clean: ## Remove what was built, and keep the installed tools
	rm -rf .cache build site docs/assets/book docs/checks docs/notices.txt docs/playground \
		playground/view/limits.ts

# The slow steps, which run again only when their inputs change.

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(HAS)/%: requirements/%.txt requirements/pins.txt | $(BIN)/pip
	$(BIN)/python scripts/install.py $*

$(HAS)/test: requirements/library-tests.txt

$(OLDEST_SKLEARN)/.installed: requirements/oldest-sklearn.txt | $(HAS)/test
	rm -rf $(@D)
	$(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --no-deps \
		--target $(@D) --requirement $<
	touch $@

# npm empties node_modules first, so the linters' workspace is left out only if it is not there yet.
$(NODE_MODULES): package.json package-lock.json
	$(NPM_CI) $(if $(wildcard $(NODE_BIN)/tsc),,--workspaces=false)
	touch $@

$(NODE_LINTERS): package.json package-lock.json requirements/lint-npm/package.json
	$(NPM_CI)
	touch $(NODE_MODULES) $@

$(RUNTIME): $(NODE_MODULES) requirements/numpy-wasm.txt \
		$(patsubst %,playground/assemble/%.py,runtime sources bytecode packs) | $(HAS)/playground
	$(BIN)/python -m playground.assemble.runtime $(@D)
	$(BYTECODE) runtime build
	touch $@

# The quick steps, which always run, so that the site never holds a stale library.

wheel: $(HAS)/playground
	rm -rf build/wheel
	$(BIN)/hatchling build --target wheel --directory build/wheel

limits: $(HAS)/playground
	$(BIN)/python -m playground.assemble.limits

theme: limits $(NODE_MODULES) $(HAS)/site
	rm -rf docs/assets/book
	$(ESBUILD) theme/assets/book.css theme/assets/brand.css theme/assets/book.ts \
		theme/assets/search.ts theme/assets/logo.svg --outdir=docs/assets/book \
		--asset-names=fonts/[name] $(FONTS) --loader:.svg=copy
	$(ESBUILD) theme/assets/live.ts --outdir=docs/assets/book --format=esm --loader:.css=empty
	$(BIN)/python -m theme.check_pages docs/checks

playground: wheel limits $(RUNTIME)
	rm -rf build/view
	$(ESBUILD) playground/view/main.ts --outdir=build/view --format=esm --splitting \
		'--entry-names=[name]-[hash]' '--chunk-names=part-[name]-[hash]' $(FONTS)
	$(ESBUILD) playground/worker/worker.ts --outdir=build/worker --format=esm \
		'--external:node:*' --external:ws
	$(BYTECODE) library build
	$(BIN)/python -m playground.assemble.page build docs/playground

notices: $(RUNTIME) $(HAS)/site
	$(BIN)/python -m theme.notices build/runtime docs/notices.txt

browser: $(HAS)/browser
	scripts/get-chromium.sh $(BIN)/python
