"""Text that each format would obey, if it were let."""

HOSTILE = (
    "=1+1 </script><img src=x onerror=\"document.title='run'\"> \\input{x} a|b $x^$ 5% _&#~ "
    "[b](c) [red]**d** \x1b[31m\x1b]0;t\x07 中文 é"
)
