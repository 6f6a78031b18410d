"""Random entry scripts: the grammar of POSIX sh, and the bash that entry scripts use.

A script for dash or busybox now and then has bash's forms too, as real ones do by mistake.
"""

FILES = {
    "lib/libf.so": "",
    "lib64/libg.so": "",
    "with space/x": "",
    "conf.d/10-a.sh": "export A=from-a\n",
    "conf.d/20-b.sh": 'B="${A:-none}-b"\n[ -n "$C" ] && return 0\nexport B\n',
    "conf.d/notes.txt": "notes\n",
    "plain.env": "# settings\nA=one\nB=two\n\nLD_LIBRARY_PATH=/opt/lib\n",
    "quoted.env": "A=\"one two\"\nC='three'\nD=x=y\n",
    "windows.env": "A=one\r\nLD_LIBRARY_PATH=/opt/lib\r\n",
    "exports.sh": (
        'export D="$1" E=${E:-5}\nadd() { PYTHONPATH="$1${PYTHONPATH:+:$PYTHONPATH}"; export PYTHONPATH; }\n'
    ),
    "version.txt": "12.1.3\n",
    "paths.txt": "/opt/a\n/opt/b c\n#/opt/d\n/opt/last",
}
NAMES = ["A", "B", "C", "D", "E", "LD_LIBRARY_PATH", "SET", "EMPTY"]
TEXTS = ["a", "b", "1", "12.1", "/opt/x/lib", "lib", "x.tar.gz", "a:b:c", "true", "k=v", "a,b"]
PATHS = ["lib", "lib64", "conf.d", "none", "plain.env", "version.txt", '"with space"', "./lib/..", "link"]
PATTERNS = [
    "*",
    "a*",
    "*.*",
    "/*",
    "*/",
    "[a-c]",
    "?",
    "*:",
    ":*",
    "[!a]*",
    "1*",
    "lib",
    '"*"',
    "*lib*",
    "[0-9]*",
]


class Generator:
    def __init__(self, chance, shell, home):
        self.chance, self.home = chance, home
        self.bashism = 0.3 if shell == "bash" else 0.1 if chance.random() < 0.15 else 0
        self.has_probes = chance.random() < 0.05
        self.functions, self.loops, self.in_function, self.counters = [], 0, False, 0

    def pick(self, *choices):
        choice = self.chance.choice(choices)
        return choice() if callable(choice) else choice

    def either(self, posix, bash):
        return self.pick(*(bash if self.chance.random() < self.bashism else posix))

    def name(self):
        return self.pick(*NAMES)

    def text(self):
        return self.pick(*TEXTS)

    def path(self):
        return self.pick("", f"{self.home}/") + self.pick(*PATHS)

    def number(self):
        return self.pick("1", "2", "0", "$#", "${N:-3}", lambda: f"$((${{N:-1}} {self.pick(*'+-*%<')} 2))")

    def parameter(self, depth):
        name, pattern = self.name(), self.pick(*PATTERNS)
        if depth > 1:
            return f"${{{name}:-}}"
        return self.either(
            [
                f"${name}",
                f"${{{name}}}",
                lambda: f"${{{name}{self.pick(':-', ':-', '-', ':+', '+', ':=')}{self.inside(depth + 1)}}}",
                lambda: f"${{{name}:-{self.inside(depth + 1)}}}",
                lambda: f"${{{name}{self.pick('#', '##', '%', '%%')}{pattern}}}",
                f"${{#{name}}}",
                lambda: self.pick("${1:-}", "${2:-x}", "$#", "$*", "$PWD", "$HOME", "$0"),
                self.number,
                lambda: f"$({self.printing(depth + 1)})",
                lambda: self.pick("`pwd`", "`basename $0`", f"`cat {self.home}/version.txt`"),
            ],
            [
                lambda: (
                    f"${{{name}{self.pick('/', '//')}{self.pick('a', ':', '.', '[0-9]', 'o*')}"
                    f"/{self.pick('', 'X', '-')}}}"
                ),
                lambda: f"${{{name}:{self.pick('0:1', '1', '1:3', ' -2')}}}",
                lambda: f"${{{name}{self.pick('^^', ',,', '^')}}}",
                lambda: self.pick("${LIST[0]:-}", "${LIST[*]}", "${#LIST[@]}", "${@:2}", "${BASH_SOURCE[0]}"),
                f"$(<{self.home}/version.txt)",
            ],
        )

    def inside(self, depth):
        return "".join(
            self.pick(self.text, lambda: self.parameter(depth), lambda: self.parameter(depth), ":")
            for _ in range(self.chance.randint(1, 2))
        )

    def quoted(self, depth=0):
        return f'"{self.inside(depth)}"'

    def word(self, depth=0):
        return self.pick(
            self.text,
            lambda: self.quoted(depth),
            lambda: self.quoted(depth),
            lambda: self.inside(depth),
            lambda: self.pick("'a b'", '""', "~/x", "a\\ b", '"x $SET y"', "'$A'", '"a\\"b"'),
        )

    def words(self):
        return " ".join(
            self.either(
                [
                    self.word,
                    self.word,
                    self.path,
                    '"$@"',
                    f"{self.home}/conf.d/*.sh",
                    f"{self.home}/li*",
                    "none*",
                ],
                ['"${LIST[@]}"', "{a,b}/lib", "{1..3}", "$'a\\tb'"],
            )
            for _ in range(self.chance.randint(1, 3))
        )

    def printing(self, depth):
        if self.has_probes and self.chance.random() < 0.3:
            return f"probe {self.text()} || true"
        source = self.pick(
            lambda: f"echo {self.word(depth)}",
            lambda: f"echo {self.quoted(depth)}",
            lambda: f"printf {self.pick('%s', '%s:', '%s-%s', '%5s')} {self.word(depth)} {self.text()}",
            lambda: f"cat {self.home}/{self.pick('version.txt', 'paths.txt', 'plain.env')}",
            lambda: f"{self.pick('dirname', 'basename')} {self.pick(self.path, self.text)}",
            lambda: f"cd {self.path()} && pwd",
            lambda: (
                f"{self.pick('readlink -f', 'realpath')} {self.home}/{self.pick('link', 'lib', 'conf.d/..')}"
            ),
            lambda: self.pick("pwd", "id -u", "uname -m", "uname -s", "command -v app", 'dirname "$0"'),
        )
        filters = [
            "cut -d. -f1",
            "cut -d: -f2-",
            "tr a-z A-Z",
            "tr -d .",
            "head -n 1",
            "tail -1",
            "sed 's/a/X/g'",
        ]
        filters += [
            "sed -e 's|^/opt||'",
            "grep -v '^#'",
            "tr '\\n' :",
            "sort -u",
            "wc -l",
            "xargs",
            "paste -sd:",
        ]
        return source + (f" | {self.pick(*filters)}" if self.chance.random() < 0.4 else "")

    def test(self):
        if self.has_probes and self.chance.random() < 0.5:
            return f"probe {self.text()} >/dev/null"
        return self.either(
            [
                lambda: f"[ {self.pick('-n', '-z')} {self.quoted()} ]",
                lambda: (
                    f"[ {self.pick('', '! ')}"
                    f"{self.pick('-d', '-f', '-e', '-x', '-s', '-L', '-r')} {self.path()} ]"
                ),
                lambda: f"[ {self.quoted()} {self.pick('=', '!=')} {self.text()} ]",
                lambda: f"test {self.number()} {self.pick('-eq', '-gt', '-le', '-ne')} {self.number()}",
                lambda: f'[ -n "${{{self.name()}:-}}" {self.pick("-a", "-o")} -d {self.path()} ]',
                lambda: f"command -v {self.pick('app', 'nothing', 'cd')} >/dev/null 2>&1",
                lambda: f"echo {self.quoted()} | grep -q {self.pick('a', 'lib', '^/')}",
                lambda: f"grep -q {self.pick('A=', 'none')} {self.home}/plain.env",
                lambda: self.pick("true", "false", "! false", *self.functions),
            ],
            [
                lambda: f"[[ {self.quoted()} {self.pick('==', '!=')} {self.pick(*PATTERNS)} ]]",
                lambda: f"[[ -n {self.quoted()} {self.pick('&&', '||')} ! -d {self.path()} ]]",
                lambda: f"[[ {self.quoted()} =~ {self.pick('^[0-9]+', 'lib$', '(a|b):')} ]]",
                lambda: f"[ {self.quoted()} == {self.text()} ]",
                lambda: f"(( {self.number()} > 1 ))",
            ],
        )

    def setting(self):
        name, file = (
            self.name(),
            f"{self.home}/{self.pick('plain.env', 'plain.env', 'quoted.env', 'windows.env')}",
        )
        return self.either(
            [
                lambda: f"{name}={self.word()}",
                lambda: f"export {name}={self.word()}",
                lambda: f"export {name}={self.quoted()}",
                f'export {name}="{self.text()}${{{name}:+:${name}}}"',
                lambda: self.pick(f"export {name}", f"unset {name}", f': "${{{name}:={self.text()}}}"'),
                lambda: (
                    f"{self.pick('local', 'local', 'export') if self.in_function else 'export'} "
                    f"{name}={self.quoted()}"
                ),
                lambda: f"local {name}" if self.in_function else f"N={self.number()}",
                lambda: f"set -a; . {file}; set +a",
                lambda: f". {self.home}/{self.pick('exports.sh', 'conf.d/20-b.sh', 'plain.env')}",
                lambda: f"export $({self.pick('cat', 'grep -v ^#')} {self.home}/plain.env | grep = | xargs)",
                lambda: f"export $(grep -v '^#' {file} | xargs)",
                lambda: f'eval "export {name}=\\"\\${{{self.name()}:-x}}\\""',
                lambda: (
                    f"read -r {name} {self.pick('', 'E')} < {self.home}"
                    f"/{self.pick('version.txt', 'paths.txt')}"
                ),
                lambda: f"IFS={self.pick('.', ':')} read -r A B <<END\n{self.inside(1)}\nEND",
                lambda: f"set -- {self.words()}" if self.in_function else f'set -- "$@" {self.word()}',
            ],
            [
                lambda: f"{name}+={self.word()}",
                lambda: f"LIST{self.pick('=', '+=')}({self.words()})",
                lambda: f"declare {self.pick('-x', '', '-g')} {name}={self.word()}",
                lambda: f"source {self.home}/exports.sh{self.pick('', ' given')}",
                lambda: f"IFS=: read -ra LIST <<< {self.quoted()}",
                lambda: f"printf -v {name} %s/%s {self.word()} x",
                lambda: f"mapfile -t LIST < <({self.printing(1)})",
                lambda: self.pick("export -n A", "let N=2*3", "((N += 2))", "REF=SET; E=${!REF}"),
            ],
        )

    def simple(self):
        leaving = ["break", "continue"] * (self.loops > 0) + [
            "return",
            "return 0",
            "return 1",
        ] * self.in_function
        return self.pick(
            *[self.setting] * 8,
            lambda: f"echo {self.words()}{self.pick('', ' >&2', ' >/dev/null')}",
            lambda: f"{self.test()} {self.pick('&&', '||')} {self.pick(*leaving or ['true'])}",
            lambda: f"{self.test()} {self.pick('&&', '||')} {{ {self.setting()}\n}}",
            lambda: f"{self.pick(*self.functions)} {self.words()}" if self.functions else self.setting(),
            lambda: f"{self.name()}={self.word()} {self.pick(*self.functions or ['true'])}",
            lambda: self.either(
                [lambda: f"cd {self.path()}{self.pick('', ' || true')}", 'cd "$(dirname "$0")"', "umask 022"],
                [lambda: f"pushd {self.path()} >/dev/null", "popd >/dev/null", "shopt -s nullglob"],
            ),
            lambda: self.pick(
                "set -e", "set +e", "set -a", "set +a", "set +u", "set -f", "trap : EXIT", "set -x"
            ),
        )

    def block(self, depth):
        return "\n".join(self.command(depth + 1) for _ in range(self.chance.randint(1, 2)))

    def loop(self, depth):
        self.loops += 1
        self.counters += 1
        counter, name = f"i{self.counters}", self.name()
        body = self.block(depth)
        self.loops -= 1
        return self.either(
            [
                f"for {name} in {self.words()}; do\n{body}\ndone",
                f'for f in {self.home}/conf.d/*.sh; do\n[ -r "$f" ] || continue\n. "$f"\n{body}\ndone',
                f"{counter}=0\nwhile [ ${counter} -lt 2 ]; do\n{counter}=$(({counter} + 1))\n{body}\ndone",
                f"while read -r {name}; do\n{body}\ndone < {self.home}/paths.txt",
                f"cat {self.home}/paths.txt | while read {name}; do\n{body}\ndone",
                "while IFS== read -r k v; do\ncase $k in ''|\\#*) continue;; esac\nexport "
                f'"$k=$v"\n{body}\ndone < {self.home}/plain.env',
            ],
            [f"for (({counter} = 0; {counter} < 2; {counter}++)); do\n{body}\ndone"],
        )

    def function(self, depth):
        outer, self.in_function, loops, self.loops = self.in_function, True, self.loops, 0
        body = self.block(depth)
        self.in_function, self.loops = outer, loops
        name = f"f{len(self.functions)}"
        self.functions.append(name)
        return self.either([f"{name}() {{\n{body}\n}}"], [f"function {name} {{\n{body}\n}}"])

    def subshell(self, depth):
        loops, self.loops = self.loops, 0
        body = self.block(depth)
        self.loops = loops
        return f"(\n{body}\n)"

    def command(self, depth):
        if depth > 2 or self.chance.random() < 0.65:
            return self.simple()
        return self.pick(
            lambda: f"if {self.test()}; then\n{self.block(depth)}\nfi",
            lambda: (
                f"if {self.test()}; then\n{self.block(depth)}\nelif {self.test()}; "
                f"then\n:\nelse\n{self.block(depth)}\nfi"
            ),
            lambda: (
                f"case {self.word()} in\n{self.pick(*PATTERNS)}|a) {self.block(depth)}\n"
                f";;\n*) {self.block(depth)}\n;;\nesac"
            ),
            lambda: self.loop(depth),
            lambda: self.function(depth) if depth == 0 else self.simple(),
            lambda: self.function(depth) if depth == 0 else self.subshell(depth),
            lambda: (
                f"if {self.test()}; then\necho refused >&2\nexit 1\nfi"
                if depth == 0 and self.chance.random() < 0.2
                else self.simple()
            ),
        )

    def script(self):
        start = self.either(
            ["", "", "set -e", "set -e", "set -eu"], ["set -euo pipefail", "set -eo pipefail"]
        )
        body = [self.command(0) for _ in range(self.chance.randint(2, 7))]
        end = self.either(
            [
                'exec "$@"',
                'exec "$@"',
                '"$@"',
                lambda: f"exec app {self.words()}",
                lambda: f'A={self.word()} exec "$@"',
                lambda: f'exec env B={self.quoted()} "$@"',
            ],
            ['exec -a server "$@"', '"$@" &\nwait'],
        )
        return "\n".join([start, *body, end, ""])
