# shellcheck shell=bash
# Check that the page completes a tool call with real Ollama and llama.cpp servers (needs micromamba)

has micromamba || fail "This command installs the servers with micromamba, which is not on PATH."
home=${cache:?}/servers
files=tests/browser/servers
export OLLAMA_HOST=127.0.0.1:18434 OLLAMA_NO_CLOUD=1 OLLAMA_MODELS=$home/models LLAMA_ARG_PORT=18080
ollama() { HOME=$home "$home/ollama/bin/ollama" "$@"; }

# In a shared prefix, Ollama would load llama.cpp's libraries and crash.
[[ -x $home/ollama/bin/ollama ]] || conda_install "$home/ollama" 'ollama=0.24.0=cpu*'
[[ -x $home/llama/bin/llama-server ]] || conda_install "$home/llama" 'llama.cpp=9222=cpu*'
if [[ ! -f $home/smol/model.safetensors ]]; then
  need_python servers/python "$files/requirements.txt"
  "$home/python/bin/hf" download HuggingFaceTB/SmolLM2-135M-Instruct --local-dir "$home/smol" \
    config.json tokenizer.json tokenizer_config.json model.safetensors
fi
need_browser_tests
[[ ${1:-} == --no-build ]] || ./dev build site

servers=()
trap 'kill "${servers[@]}" 2>/dev/null || true' EXIT
answers() { curl --silent --fail --noproxy '*' --output /dev/null "$1"; }

# Takes a name, an address that answers once the server is ready, and its command.
start() {
  ! answers "$2" || fail "Another server is already listening at $2."
  HOME=$home "${@:3}" &>"$home/$1.log" &
  servers+=($!)
  until answers "$2"; do
    kill -0 $! || fail "$1 did not start: see $home/$1.log"
    sleep 1
  done
}

start ollama "http://$OLLAMA_HOST" "$home/ollama/bin/ollama" serve
for model in smol wordy; do
  cp "$files/$model.Modelfile" "$home/"
  ollama create "$model" --file "$home/$model.Modelfile" 2>"$home/create.log" || fail "See $home/create.log"
done
if [[ ! -f $home/smol.gguf ]]; then
  # Ollama has converted the weights.
  weights=$(ollama show smol --modelfile | sed -n 's/^FROM //p')
  "$home/llama/bin/llama-quantize" "$weights" "$home/smol.gguf" Q8_0 &>"$home/quantize.log"
fi
start llama-server "http://127.0.0.1:$LLAMA_ARG_PORT/health" "$home/llama/bin/llama-server" \
  --model "$home/smol.gguf" --alias smol --chat-template-file "$files/tools.jinja" --offline --no-ui \
  --ctx-size 8192 --parallel 1 --threads 1 --temp 0 --predict 60
npm run --prefix tests/browser test:servers
