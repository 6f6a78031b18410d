# shellcheck shell=bash
# Completion of elfcheck for bash. Where it offers nothing, bash completes file names.
_elfcheck() {
  local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} choices=
  if [[ $word == = ]]; then
    word=
  elif [[ $option == = ]]; then
    option=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  case $option in
    --format) choices='text json sarif html' ;;
    --fail-on) choices='error warning never' ;;
    --parser) choices='builtin lief' ;;
    --color) choices='auto always never' ;;
    --cpu) choices='x86-64-v2 x86-64-v3 x86-64-v4' ;;
    --platform) choices='linux/amd64 linux/arm64' ;;
    *)
      if [[ $word == -* ]]; then
        choices='--root --sysroot --library-path --preload --dlopen --import --recipe --driver --gpu --cpu --secure
          --data-relocs --unused --baseline --find-links --add --copy-to
          --platform --tag --all --function-relocs --format --output --fail-on --ignore --no-fixes --with-own-source --no-recipes --parser
          --jobs --color --quiet --verbose --help --version'
      elif ((COMP_CWORD == 1)); then
        choices='check tree ldd why explain needs diff inventory graph inspect snapshot'
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _elfcheck elfcheck
