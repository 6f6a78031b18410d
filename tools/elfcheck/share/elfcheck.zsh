#compdef elfcheck

_arguments -s \
  '(--root --sysroot)'{--root,--sysroot}'=[root folder of the target]:folder:_files -/' \
  '--library-path=[simulated LD_LIBRARY_PATH]:folders:_dir_list' \
  '--preload=[simulated LD_PRELOAD]:library:_files' \
  '*--dlopen=[one dlopen call]:library:_files' \
  '*--import=[a Python import]:module:' \
  '*--recipe=[more load recipes]:file:_files' \
  '--driver=[NVIDIA driver of the machine that will run it]:version:' \
  '*--gpu=[GPU of that machine]:GPU:' \
  '--baseline=[accept the findings of this JSON report]:report:_files' \
  '*--find-links=[wheels to try as fixes]:folder:_files -/' \
  '*--add=[as if this had been copied into the target]:source and destination:_files' \
  '--copy-to=[write the needed files as a root]:folder:_files -/' \
  '--cpu=[CPU of that machine]:level:(x86-64-v2 x86-64-v3 x86-64-v4)' \
  '--with-own-source[have a snapshot keep the text of your own source]' \
  '--secure[load as for a set-user-ID program]' \
  '--platform=[which platform of an image]:platform:(linux/amd64 linux/arm64)' \
  '--tag=[which image of an archive]:tag:' \
  '--all[check every program and library]' \
  '(-r --function-relocs)'{-r,--function-relocs}'[for ldd, also bind every symbol]' \
  '(-d --data-relocs)'{-d,--data-relocs}'[for ldd, also bind data symbols]' \
  '(-u --unused)'{-u,--unused}'[for ldd, list unused dependencies]' \
  '--format=[form of the report]:format:(text json sarif html)' \
  '(-o --output)'{-o+,--output=}'[where the report or the snapshot goes]:file:_files' \
  '--fail-on=[what makes the exit status 1]:severity:(error warning never)' \
  '*--ignore=[leave such findings out]:code:' \
  '--no-fixes[do not search for fixes]' \
  '--no-recipes[leave out the built-in load recipes]' \
  '--parser=[ELF reader]:reader:(builtin lief)' \
  '(-j --jobs)'{-j+,--jobs=}'[threads]:count:' \
  '--color=[when to use colour]:when:(auto always never)' \
  '(-q --quiet)'{-q,--quiet}'[one line for each error and warning]' \
  '(-v --verbose)'{-v,--verbose}'[every symbol, note and scenario]' \
  '(- *)'{-h,--help}'[print the usage]' \
  '(- *)--version[print the release]' \
  '1: :{_alternative "commands:command:(check tree ldd why explain needs diff inventory graph inspect snapshot)" files:target:_files}' \
  '*:target:_files'
