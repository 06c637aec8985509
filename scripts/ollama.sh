# shellcheck shell=bash
# Check that the page completes a tool call with a real Ollama and a small model (needs micromamba)

has micromamba || fail "This command installs Ollama with micromamba, which is not on PATH."
home=${cache:?}/ollama
export OLLAMA_HOST=127.0.0.1:18434 OLLAMA_NO_CLOUD=1 OLLAMA_MODELS=$home/models
ollama() { HOME=$home "$home/server/bin/ollama" "$@"; }

[[ -x $home/server/bin/ollama ]] || conda_install "$home/server" 'ollama=0.24.0=cpu*'
if [[ ! -f $home/smol/model.safetensors ]]; then
  need_python ollama/python tests/browser/ollama/requirements.txt
  "$home/python/bin/hf" download HuggingFaceTB/SmolLM2-135M-Instruct --local-dir "$home/smol" \
    config.json tokenizer.json tokenizer_config.json model.safetensors
fi
need_browser_tests
./dev build site

! ollama list &>/dev/null || fail "Another Ollama is already listening at $OLLAMA_HOST."
HOME=$home "$home/server/bin/ollama" serve &>"$home/server.log" &
server=$!
trap 'kill "$server"' EXIT
until ollama list &>/dev/null; do
  kill -0 "$server" || fail "Ollama did not start: see $home/server.log"
  sleep 1
done
cp tests/browser/ollama/Modelfile "$home/"
ollama create smol --file "$home/Modelfile"
npm run --prefix tests/browser test:ollama
