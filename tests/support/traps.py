"""Programs whose value changes, with no compile error, if a needed declaration is pruned."""

import collections
import random

# `header` stands for torch's, and `body` is that of a function which returns `value`.
Trap = collections.namedtuple("Trap", "header body value")
TRAPS = {
    "overload": Trap(
        "inline int f(long) { return 1; } inline int f(int) { return 2; }", "return f(0);", 2
    ),
    "macro": Trap(
        "#define HAS_UNUSED\nstruct unused {};", "\n#ifdef HAS_UNUSED\nreturn 2;\n#endif\nreturn 1;", 2
    ),
    "found by its argument": Trap(
        "namespace a { struct A {}; inline int f(A) { return 2; } } inline int f(...) { return 1; }",
        "return f(a::A());",
        2,
    ),
    "found by a base": Trap(
        """namespace a { struct A {}; template <class T> int f(T) { return 2; } }
        namespace b { struct B : a::A {}; } inline int f(...) { return 1; }""",
        "return f(b::B());",
        2,
    ),
    "conversion": Trap(
        "struct A { A(int) {} }; inline int f(A) { return 2; } inline int f(...) { return 1; }",
        "return f(0);",
        2,
    ),
    "operator": Trap(
        """struct A { operator int() { return 1; } };
        inline int operator+(A, int) { return 2; }""",
        "return A() + 0;",
        2,
    ),
    "specialisation": Trap(
        """template <class T> struct size { static const int value = 1; };
        template <class T> int f() { return size<T *>::value; }
        template <class T> struct size<T *> { static const int value = 2; };""",
        "return f<char>();",
        2,
    ),
    "member test": Trap(
        """struct A { void g(); };
        template <class T> int f(T a) { return requires { a.g(); } ? 2 : 1; }""",
        "return f(A());",
        2,
    ),
    "completeness test": Trap(
        """struct A; inline A *make() { return 0; }
        template <class T> int f(T *) { return requires { sizeof(T); } ? 2 : 1; } struct A {};""",
        "return f(make());",
        2,
    ),
    "later type that an operator returns": Trap(
        """struct A {}; struct B; constexpr B operator/(A, int); struct B {};
        template <class T> int f(T a) { return requires { a / 1; } ? 2 : 1; }""",
        "return f(A());",
        2,
    ),
    "later type that a member operator returns": Trap(
        """struct B; struct A { B operator-(); }; struct B {};
        template <class T> int f(T a) { return requires { -a; } ? 2 : 1; }""",
        "return f(A());",
        2,
    ),
    "later type of a conversion": Trap(
        """struct B; struct A { operator B *(); }; struct B {};
        template <class T> int f(T a) { return requires { sizeof *a; } ? 2 : 1; }""",
        "return f(A());",
        2,
    ),
    "later type that a hollow function returns": Trap(
        """namespace a { struct A {}; struct C; template <class T> using P = C *;
        inline P<int> g(const void *) { return 0; } struct C {}; } namespace b { struct B : a::A {}; }
        template <class T> int f(T *x) { return requires { sizeof *g(x); } ? 2 : 1; }""",
        "b::B x; return f(&x);",
        2,
    ),
    "effects of initialisers": Trap(
        """static int count; struct A { operator int() const { return count++; } }; constexpr A a;
        static int first = (count = 1); static int second = ++count; static int third = a;""",
        "return count;",
        3,
    ),
    "layout": Trap(
        "struct A { char unused[8]; virtual void g() {} };", "return sizeof(A);", 16
    ),
    "packing": Trap(
        "struct unused {\n#pragma pack(1)\n};", "struct A { char a; int b; }; return sizeof(A);", 5
    ),
    "overrider": Trap(
        """struct A { virtual int g() { return 1; } }; struct B : A { int g() { return 2; } };
        inline int f(A &&a) { return a.g(); }""",
        "return f(B());",
        2,
    ),
    "registration": Trap(
        """inline int count; struct Entry { Entry() { count++; } }; static Entry unused;
        __attribute__((constructor)) static void start() { count++; }""",
        "return count;",
        2,
    ),
    "hidden name": Trap(
        "constexpr int n = 1; namespace a { enum { n = 2 }; inline int f() { return n; } }",
        "return a::f();",
        2,
    ),
    "name of a type and its variable": Trap(
        """struct A { char c; }; namespace a { struct A { char c[2]; };
        inline int f() { A A; return sizeof A; } }""",
        "return a::f() * sizeof(A);",
        2,
    ),
    "name of a type and its alias": Trap(
        """struct A { char c; }; namespace a { struct A { char c[2]; };
        inline int f() { using A = A; return sizeof(A); } }""",
        "return a::f() * sizeof(A);",
        2,
    ),
    "using-directive": Trap(
        """namespace a { inline int f(int) { return 2; } }
        namespace b { using namespace a; inline int f(long) { return 1; } }""",
        "using namespace b; return f(0);",
        2,
    ),
    "range": Trap(
        """struct A { int items[2] = {1, 1}; int *begin() { return items; } int *end() { return items + 1; } };
        inline int *begin(A &a) { return a.items; } inline int *end(A &a) { return a.items; }""",
        "int sum = 1; for (int each : A()) sum += each; return sum;",
        2,
    ),
    "qualified name of an unused function": Trap(
        """namespace a { struct A; inline void g(A &) {} } namespace b { using a::g; }
        template <class T> int f(T x) { return requires { b::g(x); } ? 1 : 2; }""",
        "return f(0);",
        2,
    ),
    "deduction guide": Trap(
        """namespace a { template <class T> struct B { T t; B(T t) : t(t) {} }; }
        namespace b { using a::B; } namespace a { B(char) -> B<short>; }""",
        "b::B x('a'); return sizeof x;",
        2,
    ),
    "address of a function": Trap(
        """struct A; struct A {}; struct S { void g(A &); };
        template <class T> struct size { enum { value = 1 }; };
        template <> struct size<A> { enum { value = 2 }; };
        template <class T> size<T> f(void (S::*)(T &));""",
        "return decltype(f(&S::g))::value;",
        2,
    ),
    "call in parentheses": Trap(
        "struct A { static int f() { return 1; } }; struct B : A { int f() { return 2; } };",
        "B b; return ((b.f))();",
        2,
    ),
    "conversion to any type": Trap(
        """struct A {}; struct Any { template <class T> operator T &() const; };
        short f(A &); char f(...);""",
        "return sizeof f(Any());",
        2,
    ),
    "local class": Trap(
        """inline int g() { return 1; } struct A { static int g() { return 2; } };
        inline int f() { struct B : A { static int h() { return g(); } }; return B::h(); }""",
        "return f() * g();",
        2,
    ),
    "parameter of a returned type": Trap(
        """constexpr int n = 1; namespace a { constexpr int n = 2;
        inline auto f() -> int (*)(int n) { return [](int) { return n; }; } }""",
        "return a::f()(0) * n;",
        2,
    ),
    "comparisons like a declaration": Trap(
        """constexpr int n = 1; namespace a { constexpr int n = 2;
        inline int f(int i) { if (i < 0 || i > n) { return 1; } return 2; } }""",
        "return a::f(2) * n;",
        2,
    ),
    "base named as a variable": Trap(
        """struct A { char c; }; namespace a { struct A { char c[2]; };
        inline int f(int A) { struct B : A {}; return sizeof(B); } }""",
        "return a::f(0) * sizeof(A);",
        2,
    ),
    "default of a template's parameter": Trap(
        """constexpr int n = 1;
        namespace a { constexpr int n = 2; template <int n = n> int f() { return n; } }""",
        "return a::f() * n;",
        2,
    ),
    "member defined in another namespace": Trap(
        """constexpr int n = 1; namespace a { constexpr int n = 2; struct A { static int f(); }; }
        using a::A; inline int A::f() { return n; }""",
        "return A::f() * n;",
        2,
    ),
    "local class in a member": Trap(
        """struct A { static int g() { return 2; } }; struct B { static int g() { return 1; }
        static int f() { struct C : A { static int h() { return g(); } }; return C::h(); } };""",
        "return B::f();",
        2,
    ),
    "line": Trap(
        'struct unused {\nconst char *a = R"(\n)";\n};\ninline int f() { return __builtin_LINE(); }',
        "return f();",
        5,
    ),
}  # fmt: skip


class Inventor:
    """Makes up a library of types, overloads and specialisations, and a program that tries some."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.types, self.classes, self.lines = ["int", "long"], [], []
        self.signatures = set()

    def pick(self, *choices):
        return self.random.choice(choices)

    def add_class(self, space, number):
        other, base = self.pick(*self.types), self.pick("", "", *self.classes[-2:])
        member = self.pick(
            "",
            f"T{number}() {{}} T{number}({other}) {{}}",
            f"T{number}() {{}} template <class U> T{number}(U *) {{}}",
            f"operator {other}() const {{ return {{}}; }}",
            f"using inner = {other};",
            f"int f() const {{ return {number}; }}",
            f"friend int f(T{number} &) {{ return {number}; }}",
            f"friend int operator+(T{number} &, {other}) {{ return {number}; }}",
        )
        self.classes.append(f"::{space}::T{number}")
        self.types.append(self.classes[-1])
        return f"struct T{number} {base and ': ' + base} {{ {member} }};"

    def add_function(self, space, number):
        kind = self.pick(*self.types)
        form = self.pick(
            "{}", "const {} &", "const {} *", "::box<{}>", "U", "const U &", "::box<U>"
        )
        name = self.pick("f", "f", "g", "operator+" if kind in self.classes else "g")
        if name == "operator+" and "*" in form:
            name = "f"
        head = "template <class U>" if "U" in form else "inline"
        signature = f"{head} int {name}({form.format(kind)}{', int' if '+' in name else ''})"
        if (space, signature) in self.signatures:
            return ""
        self.signatures.add((space, signature))
        return f"{signature} {{ return {number}; }}"

    def add_specialisation(self, number):
        kind = self.pick("{}", "{} *", "box<{}>").format(self.pick(*self.types))
        if kind not in self.signatures:
            self.signatures.add(kind)
            self.lines.append(
                f"template <> struct trait<{kind}> {{ enum {{ value = {number} }}; }};"
            )

    def add_declaration(self, number):
        space, choice = self.pick("a", "b", "a::c"), self.random.randrange(10)
        if choice == 0:
            return self.add_specialisation(number)
        if choice == 1:
            text = self.pick("using namespace ::a;", f"using A{number} = {self.pick(*self.types)};")
        else:
            text = (self.add_class if choice < 5 else self.add_function)(space, number)
        self.lines.append(f"namespace {space} {{ {text} }}")

    def invent(self):
        self.lines += [
            "template <class T> struct box {};",
            "template <class T> struct trait { enum { value = 0 }; };",
            "namespace a { namespace c {} }",
        ]
        for number in range(1, 30):
            self.add_declaration(number)
        use = self.pick(
            "f(x)", "g(x)", "f(&x)", "g(box<T>())", "x + 0", "x.f()", "f(typename T::inner())",
            "trait<T>::value", "trait<T *>::value", "trait<box<T>>::value",
        )  # fmt: skip
        space = self.pick("a", "b", "a::c", "d")
        self.lines.append(
            f"""namespace {space} {{ template <class T> int attempt(T x) {{
            if constexpr (requires {{ (int)({use}); }}) return (int)({use}); else return 99; }} }}"""
        )
        first, second = (f"{space}::attempt(({self.pick(*self.types)}){{}})" for _ in range(2))
        return Trap("\n".join(self.lines), f"return {first} * 100 + {second};", None)
