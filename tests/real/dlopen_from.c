/* Calls dlopen as another library would. glibc takes the caller from the return address, so dlopen is made
 * to return to a `ret` instruction of that library, which returns here. */
__asm__(
    ".globl dlopen_from\n" /* (const char* name, int flags, const void* ret_instruction) */
    ".type dlopen_from, @function\n"
    "dlopen_from:\n"
    "  lea 1f(%rip), %rax\n"
    "  push %rax\n"
    "  push %rdx\n"
    "  jmp dlopen@PLT\n"
    "1:\n"
    "  ret\n");
