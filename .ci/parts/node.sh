# Node 22, and the npm servers, clients and test tools pinned in tests/node/package.json.
conda_install node 'nodejs=22'
export PATH="$TOOLS/node/bin:$PATH"
if ! cmp -s tests/node/package.json "$TOOLS/npm/installed.json"; then
  mkdir -p "$TOOLS/npm"
  cp tests/node/package.json "$TOOLS/npm/package.json"
  (cd "$TOOLS/npm" && npm install --no-audit --no-fund --no-package-lock --loglevel=error)
  cp tests/node/package.json "$TOOLS/npm/installed.json"
fi
export PAWS_TEST_NODE_MODULES="$TOOLS/npm/node_modules"
