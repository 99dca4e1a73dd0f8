//! The kinds of node.

use crate::handle::{Id, List};
use crate::place::{Binary, Span};
use crate::symbols::Sym;

pub type ExprId = Id<Expr>;
pub type TypeRef = Id<TypeExpr>;
pub type Block = List<Stmt>;

pub const KEY_MARK: u8 = 1;
pub const PLURAL_KEY_MARK: u8 = 2;

/// A name where it is written. Its file decides which module it is looked up from.
#[derive(Clone, Copy)]
pub struct Name {
    pub sym: Sym,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub struct Expr {
    pub kind: ExprKind,
    /// Where it starts; for a `Field`, where the field's name does.
    pub span: Span,
}

const _: () = assert!(size_of::<Expr>() <= 24);

#[derive(Clone, Copy)]
pub enum ExprKind {
    Int(i32),
    Long(i64),
    /// Its digits, since their value depends on the type that it ends up with.
    Decimal(Sym),
    Bool(bool),
    Null,
    Str(Sym),
    /// `k"..."` or `kn"..."`, as the program holds it: [`KEY_MARK`] or [`PLURAL_KEY_MARK`], and then its name.
    TextKey(Sym),
    /// `Str` pieces and holes.
    Template(List<ExprId>),
    Name(Sym),
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    Field(ExprId, Sym),
    Index(ExprId, ExprId),
    /// `text[from .. to]`.
    Range(ExprId, ExprId, ExprId),
    Call(ExprId, List<Arg>),
    List(List<ExprId>),
    New(TypeRef, List<Arg>),
    /// A bare `{ .. }`, only in a resource file.
    Record(List<Arg>),
    /// `fn name`.
    FnRef(Id<Name>),
    Closure(Id<Function>),
    Try(ExprId, Block),
    Spawn(Id<Name>, List<Initializer>),
    Emit(Id<Name>, List<Arg>),
    /// `Spot { x > 0 }`, only in the arguments of `@Queries`.
    Constrained(Sym, List<ExprId>),
    /// What had a syntax error.
    Error,
}

#[derive(Clone, Copy, PartialEq)]
pub enum UnaryOp {
    Neg,
    Complement,
    Not,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BinaryOp {
    Eager(Binary),
    And,
    Or,
}

/// An argument of a call or attribute, or a field of a record literal, which always has a label.
#[derive(Clone, Copy)]
pub struct Arg {
    pub label: Option<Name>,
    pub value: ExprId,
}

/// `Spot { x: 3 }` in a `spawn` or prefab, or `key { .. }` in a registry.
#[derive(Clone, Copy)]
pub struct Initializer {
    pub name: Name,
    pub fields: List<Arg>,
}

#[derive(Clone, Copy)]
pub struct TypeExpr {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum TypeKind {
    Named(Sym, List<TypeRef>),
    Slice(TypeRef),
    Func(List<TypeRef>, Option<TypeRef>),
}

#[derive(Clone, Copy)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum StmtKind {
    Let {
        mutable: bool,
        name: Name,
        ty: Option<TypeRef>,
        value: Option<ExprId>,
    },
    Expr(ExprId),
    Assign {
        target: ExprId,
        op: Option<Binary>,
        value: ExprId,
    },
    /// `if`, each `else if`, and `else`.
    If(List<Branch>, Option<Block>),
    While(ExprId, Block),
    For {
        name: Name,
        assigned: bool,
        from: ExprId,
        to: ExprId,
        body: Block,
    },
    Match(ExprId, List<Arm>),
    Machine(ExprId, List<MachineState>),
    Become(Name),
    Return(Option<ExprId>),
    Break,
    Continue,
    Unsafe(Block),
    AllocOk(Id<Stmt>),
    Game(GameStmt),
    /// What had a syntax error, or may be missing at the end of a block that has no `}`.
    Error,
}

#[derive(Clone, Copy)]
pub enum GameStmt {
    Query(Id<Query>),
    Cancel,
    Despawn(ExprId),
    Attach {
        component: Initializer,
        entity: ExprId,
    },
    Detach {
        property: Name,
        entity: ExprId,
    },
    Dispatch(Initializer),
    /// `enable` or `disable`.
    Switch {
        on: bool,
        name: Name,
        target: Switched,
    },
}

#[derive(Clone, Copy)]
pub enum Switched {
    Layer,
    System,
    /// A model or a handler.
    Named,
    /// A property of this entity.
    Component(ExprId),
}

#[derive(Clone, Copy)]
pub struct Branch {
    pub test: ExprId,
    pub body: Block,
}

#[derive(Clone, Copy)]
pub struct Arm {
    pub patterns: List<ExprId>,
    pub body: Block,
}

#[derive(Clone, Copy)]
pub struct MachineState {
    pub name: Name,
    pub value: Option<ExprId>,
    pub body: Block,
}

#[derive(Clone, Copy)]
pub struct Query {
    pub variables: List<Name>,
    /// The body may assign to one of them.
    pub assigned: bool,
    pub terms: List<Term>,
    pub filter: Option<ExprId>,
    pub body: Block,
}

#[derive(Clone, Copy)]
pub struct Term {
    pub name: Name,
    pub braced: bool,
}

#[derive(Clone, Copy)]
pub struct Param {
    pub name: Name,
    pub mutable: bool,
    /// The body may assign to its name.
    pub assigned: bool,
    pub ty: TypeRef,
    pub default: Option<ExprId>,
}

/// Anything with parameters and a body: a function, closure, `entry`, test, handler, reducer or scene block. An extern
/// has an empty body.
#[derive(Clone, Copy)]
pub struct Function {
    /// For one without a name, its keyword; for a test, its title; for a reducer, its state or record.
    pub name: Name,
    pub type_params: List<Name>,
    pub params: List<Param>,
    pub result: Option<TypeRef>,
    pub body: Block,
    pub is_unsafe: bool,
    /// The C symbol of an extern.
    pub symbol: Option<Sym>,
}

#[derive(Clone, Copy)]
pub struct Attr {
    pub name: Name,
    pub args: List<Arg>,
    /// What its parentheses hold is not a list of arguments, and `args` is empty.
    pub opaque: bool,
}

#[derive(Clone, Copy)]
pub struct FieldDecl {
    pub attrs: List<Attr>,
    pub name: Name,
    pub ty: TypeRef,
    pub default: Option<ExprId>,
}

#[derive(Clone, Copy)]
pub struct Variant {
    pub name: Name,
    pub payloads: List<TypeRef>,
}

#[derive(Clone)]
pub struct Decl {
    pub attrs: List<Attr>,
    pub exported: bool,
    /// Of its keyword.
    pub span: Span,
    pub kind: DeclKind,
}

impl Decl {
    /// The name that it gives to other code.
    pub fn name(&self) -> Option<Name> {
        use DeclKind as Kind;
        match self.kind {
            Kind::Data(Data { name, .. })
            | Kind::Record(Record { name, .. })
            | Kind::Port(Record { name, .. })
            | Kind::Enum(name, _)
            | Kind::Function(Function { name, .. })
            | Kind::Namespace(name, _)
            | Kind::Alias(Alias { name, .. })
            | Kind::Registry(Registry { name, .. })
            | Kind::Model(Model { name, .. })
            | Kind::Prefab(Prefab { name, .. })
            | Kind::Scene(Scene { name, .. }) => Some(name),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub enum DeclKind {
    /// The `program` line, with its attributes. The declarations of its block follow it.
    Program(Name),
    Import(Sym),
    NumbersFloat,
    Module(ModuleLine),
    Data(Data),
    Record(Record),
    Port(Record),
    Enum(Name, List<Variant>),
    Function(Function),
    Entry(Function),
    Test(Function),
    Bind(Initializer),
    Namespace(Name, Vec<NamespaceMember>),
    /// Only in a namespace.
    Alias(Alias),
    Registry(Registry),
    Def(Def),
    Model(Model),
    Prefab(Prefab),
    Handler(Handler),
    Scene(Scene),
    Reducer(Reducer),
    Widgets(WidgetTree),
    Component(Component),
}

#[derive(Clone, Copy)]
pub struct ModuleLine {
    pub name: Name,
    pub layer: Option<Name>,
    pub uses: Option<List<Name>>,
    pub friend: bool,
    /// The modules after a friend's `of`.
    pub of: Option<List<Name>>,
}

#[derive(Clone, Copy)]
pub struct Data {
    pub kind: DataKind,
    pub name: Name,
    pub ty: TypeRef,
    /// Only a `var` may lack one.
    pub value: Option<ExprId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum DataKind {
    Const,
    Let,
    Var,
}

#[derive(Clone, Copy)]
pub struct Record {
    pub kind: RecordKind,
    pub name: Name,
    pub type_params: List<Name>,
    pub fields: List<FieldDecl>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RecordKind {
    Property,
    State,
    Action,
    Event { cancellable: bool },
}

#[derive(Clone)]
pub struct NamespaceMember {
    pub internal: bool,
    /// A function or an alias; in the prelude also an extern or a constant.
    pub decl: Decl,
}

#[derive(Clone, Copy)]
pub struct Alias {
    pub name: Name,
    pub labels: Option<List<Name>>,
    pub target: Name,
}

#[derive(Clone, Copy)]
pub struct Registry {
    pub open: bool,
    pub name: Name,
    pub record: TypeRef,
    pub prefix: Option<Name>,
    /// The loader reads this file into a `Def` that follows.
    pub from: Option<Sym>,
}

#[derive(Clone, Copy)]
pub struct Def {
    pub registry: Name,
    /// The loader reads this file into `rows`.
    pub from: Option<Sym>,
    pub rows: List<Initializer>,
}

#[derive(Clone)]
pub struct Model {
    pub name: Name,
    pub components: Vec<(List<Attr>, Name)>,
}

#[derive(Clone, Copy)]
pub struct Prefab {
    pub name: Name,
    pub base: Name,
    pub parts: List<Initializer>,
}

#[derive(Clone, Copy)]
pub struct Handler {
    /// Those before it, and those after its parameters.
    pub attrs: List<Attr>,
    pub phase: Option<Name>,
    pub function: Function,
}

#[derive(Clone)]
pub struct Scene {
    pub name: Name,
    pub start: bool,
    pub public: bool,
    pub shows: Option<Name>,
    /// `lasts N then T`.
    pub lasts: Option<(ExprId, Name)>,
    /// `loads then T`.
    pub loads: Option<Name>,
    pub on_enter: Option<Function>,
    pub on_exit: Option<Function>,
    pub layers: Vec<Layer>,
}

#[derive(Clone)]
pub struct Layer {
    pub name: Name,
    pub public: bool,
    pub handlers: Vec<Handler>,
}

#[derive(Clone, Copy)]
pub struct Reducer {
    /// A row reducer's `in State.path.table`, name by name. Any other has none.
    pub table: List<Name>,
    pub action: Name,
    pub function: Function,
}

/// A `ui` block.
#[derive(Clone)]
pub struct WidgetTree {
    pub name: Name,
    /// Parents first, so the first is the root.
    pub widgets: Vec<Widget>,
    /// Each name that stands before a dot in its values.
    pub owners: Vec<Name>,
}

#[derive(Clone, Copy)]
pub struct Widget {
    pub kind: Name,
    pub parent: Option<usize>,
    pub pairs: List<Arg>,
}

#[derive(Clone)]
pub struct Component {
    /// A view has no instances, and so no props or state.
    pub is_view: bool,
    pub name: Name,
    /// The program's states that its members use.
    pub states: List<Param>,
    pub members: Vec<ComponentMember>,
}

#[derive(Clone, Copy)]
pub enum ComponentMember {
    Prop(FieldDecl),
    State(FieldDecl),
    Derived { name: Name, ty: Option<TypeRef>, value: ExprId },
    Function(List<Attr>, Function),
    Event(List<Attr>, Function),
}

impl ComponentMember {
    pub fn name(&self) -> Name {
        match *self {
            Self::Prop(field) | Self::State(field) => field.name,
            Self::Derived { name, .. } => name,
            Self::Function(_, function) | Self::Event(_, function) => function.name,
        }
    }
}
