//! Has `brush-parser` check and structure an outline of the commands.
//!
//! In the outline each simple command is one token, its index among the leaves. The grammar thus
//! never sees a word's text, and nests only as deep as the reader allowed.

use brush_parser::{ParserOptions, SourceSpan, Token, ast};

use super::reader::Parsed;
use super::{Node, Redirection, Word};
use crate::Unknown;

pub(super) enum Leaf {
    Command(Node),
    Redirections(Vec<Redirection>),
    FunctionName(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Item {
    Operator(&'static str),
    Keyword(&'static str),
    Leaf(usize),
}

#[derive(Default)]
pub(super) struct Outline {
    items: Vec<Item>,
    leaves: Vec<Option<Leaf>>,
    awaits_command: bool,
    awaits_function_body: bool,
}

impl Outline {
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Whether a line break here would leave the command unfinished.
    pub fn awaits_command(&self) -> bool {
        self.awaits_command
    }

    pub fn operator(&mut self, operator: &'static str) {
        self.items.push(Item::Operator(operator));
        if operator != "\n" {
            self.awaits_command = matches!(operator, "&&" | "||" | "|");
        }
    }

    pub fn keyword(&mut self, keyword: &'static str) {
        (self.awaits_command, self.awaits_function_body) = (false, false);
        match keyword {
            // Without the line break, the grammar takes `( (a) )` for arithmetic.
            "(" => self.items.extend([Item::Operator("("), Item::Operator("\n")]),
            ")" => self.items.push(Item::Operator(")")),
            "if" | "while" | "{" => self.items.push(Item::Keyword(keyword)),
            // Without it here, the keyword would be an argument of the leaf before it.
            _ => self.items.extend([Item::Operator("\n"), Item::Keyword(keyword)]),
        }
    }

    pub fn leaf(&mut self, leaf: Leaf) {
        self.items.push(Item::Leaf(self.leaves.len()));
        self.leaves.push(Some(leaf));
    }

    pub fn command(&mut self, node: Node) {
        // `[[ ]]` and `(( ))` can be a function's whole body, but a leaf cannot.
        if self.awaits_function_body && matches!(node, Node::Redirected(..)) {
            self.keyword("{");
            self.leaf(Leaf::Command(node));
            self.keyword("}");
        } else {
            self.awaits_command = false;
            self.leaf(Leaf::Command(node));
        }
    }

    /// Starts a branch that expands `words` and whose body may stay empty.
    pub fn branch(&mut self, words: Vec<Word>) {
        self.command(Node::Words(words));
        self.keyword("then");
        self.command(Node::Words(Vec::new()));
        self.operator("\n");
    }

    pub fn function(&mut self, name: String) {
        self.leaf(Leaf::FunctionName(name));
        self.items.extend([Item::Operator("("), Item::Operator(")")]);
        (self.awaits_command, self.awaits_function_body) = (true, true);
    }

    /// Outlined as the end of a pipeline, since a coprocess too is a subshell that reads a pipe.
    /// The grammar's own rule would recurse without any bracket for the reader to count.
    pub fn coprocess(&mut self) -> Parsed<()> {
        if self.awaits_function_body {
            return Err(Unknown::Syntax);
        }
        self.command(Node::Words(Vec::new()));
        self.operator("|");
        Ok(())
    }

    /// Empties the outline into a tree.
    pub fn parse(&mut self) -> Parsed<Node> {
        let node = match self.items.as_slice() {
            [Item::Leaf(index)] => self.take_command(*index),
            _ => self.parse_with_grammar(),
        };
        self.items.clear();
        self.leaves.clear();
        node
    }

    fn parse_with_grammar(&mut self) -> Parsed<Node> {
        let span = SourceSpan::default();
        let token = |item: &Item| match *item {
            Item::Operator(operator) => Token::Operator(operator.into(), span.clone()),
            Item::Keyword(keyword) => Token::Word(keyword.into(), span.clone()),
            Item::Leaf(index) => Token::Word(index.to_string(), span.clone()),
        };
        let tokens: Vec<Token> = self.items.iter().map(token).collect();
        let program = brush_parser::parse_tokens(&tokens, &ParserOptions::default());
        let lists = program.map_err(|_| Unknown::Syntax)?.complete_commands;
        let nodes = lists.into_iter().map(|list| self.list(list)).collect::<Parsed<_>>()?;
        // A leaf that the tree left out would be a command that nobody checks.
        if self.leaves.iter().any(Option::is_some) {
            return Err(Unknown::Syntax);
        }
        Ok(Node::sequence(nodes))
    }

    fn take(&mut self, word: &ast::Word) -> Option<Leaf> {
        self.leaves.get_mut(word.value.parse::<usize>().ok()?)?.take()
    }

    fn take_command(&mut self, index: usize) -> Parsed<Node> {
        match self.leaves.get_mut(index).and_then(Option::take) {
            Some(Leaf::Command(node)) => Ok(node),
            _ => Err(Unknown::Syntax),
        }
    }

    fn list(&mut self, list: ast::CompoundList) -> Parsed<Node> {
        let mut nodes = Vec::with_capacity(list.0.len());
        for ast::CompoundListItem(chain, separator) in list.0 {
            let node = self.chain(chain)?;
            nodes.push(match separator {
                ast::SeparatorOperator::Async => Node::Subshell(Box::new(node)),
                ast::SeparatorOperator::Sequence => node,
            });
        }
        Ok(Node::sequence(nodes))
    }

    fn chain(&mut self, chain: ast::AndOrList) -> Parsed<Node> {
        let mut nodes = vec![self.pipeline(chain.first)?];
        for link in chain.additional {
            nodes.push(match link {
                ast::AndOr::And(pipeline) => self.pipeline(pipeline)?,
                ast::AndOr::Or(pipeline) => Node::Fallback(Box::new(self.pipeline(pipeline)?)),
            });
        }
        Ok(Node::sequence(nodes))
    }

    fn pipeline(&mut self, pipeline: ast::Pipeline) -> Parsed<Node> {
        let stages = pipeline.seq.into_iter().map(|stage| self.stage(stage));
        let mut stages = stages.collect::<Parsed<Vec<_>>>()?;
        Ok(if stages.len() == 1 { stages.swap_remove(0) } else { Node::Pipeline(stages) })
    }

    fn stage(&mut self, command: ast::Command) -> Parsed<Node> {
        match command {
            ast::Command::Simple(ast::SimpleCommand {
                prefix: None,
                word_or_name: Some(index),
                suffix: None,
            }) => self.take_command(index.value.parse().map_err(|_| Unknown::Syntax)?),
            ast::Command::Compound(compound, redirections) => self.compound(compound, redirections),
            ast::Command::Function(ast::FunctionDefinition { fname, body }) => {
                let Some(Leaf::FunctionName(name)) = self.take(&fname) else {
                    return Err(Unknown::Syntax);
                };
                Ok(Node::Function(name, Box::new(self.compound(body.0, body.1)?)))
            }
            _ => Err(Unknown::Syntax),
        }
    }

    fn compound(
        &mut self,
        compound: ast::CompoundCommand,
        redirections: Option<ast::RedirectList>,
    ) -> Parsed<Node> {
        let node = match compound {
            ast::CompoundCommand::BraceGroup(group) => self.list(group.list)?,
            ast::CompoundCommand::Subshell(group) => {
                Node::Subshell(Box::new(self.list(group.list)?))
            }
            ast::CompoundCommand::WhileClause(ast::WhileOrUntilClauseCommand(head, body, _)) => {
                Node::Sequence(vec![self.list(head)?, self.list(body.list)?])
            }
            ast::CompoundCommand::IfClause(clause) => self.branches(clause)?,
            _ => return Err(Unknown::Syntax),
        };
        match redirections.as_ref().map(|list| list.0.as_slice()) {
            None => Ok(node),
            Some([ast::IoRedirect::File(_, _, ast::IoFileRedirectTarget::Filename(index))]) => {
                match self.take(index) {
                    Some(Leaf::Redirections(list)) => Ok(Node::Redirected(Box::new(node), list)),
                    _ => Err(Unknown::Syntax),
                }
            }
            Some(_) => Err(Unknown::Syntax),
        }
    }

    fn branches(&mut self, clause: ast::IfClauseCommand) -> Parsed<Node> {
        let condition = self.list(clause.condition)?;
        let mut branches = vec![self.list(clause.then)?];
        for ast::ElseClause { condition, body } in clause.elses.unwrap_or_default() {
            let lists = condition.into_iter().chain([body]);
            branches
                .push(Node::sequence(lists.map(|list| self.list(list)).collect::<Parsed<_>>()?));
        }
        Ok(Node::Sequence(vec![condition, Node::Branches(branches)]))
    }
}
