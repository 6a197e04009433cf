use super::plan::{Operand, Order, Shape};

/// An input of a kernel: elements, and the shape that they have. A slice or an array is one of one dimension.
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T> {
    elements: &'a [T],
    shape: Option<Shape>,
    order: Order,
}

impl<'a, T> View<'a, T> {
    /// Elements in C's order. The kernel checks that they are as many as the shape has.
    pub fn new(elements: &'a [T], shape: &[usize]) -> Self {
        Self { elements, shape: Shape::new(shape), order: Order::C }
    }

    /// One value, which broadcasts to any shape.
    pub fn scalar(value: &'a T) -> Self {
        Self::new(core::slice::from_ref(value), &[])
    }

    /// The same elements and shape, in this order.
    pub fn in_order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    pub(in super::super) fn operand(&self, name: &'static str) -> Operand<'static> {
        Operand { name, shape: self.shape, order: self.order, length: self.elements.len() }
    }

    pub(in super::super) fn address(&self) -> *const T {
        self.elements.as_ptr()
    }
}

impl<'a, T, S: AsRef<[T]> + ?Sized> From<&'a S> for View<'a, T> {
    fn from(elements: &'a S) -> Self {
        Self::new(elements.as_ref(), &[elements.as_ref().len()])
    }
}
