//! Random meshes, each kind hard on a rasterizer in its own way.

use crate::rig::*;
use crate::scalar_rasterizer::{Triangle, Vertex};
use fastrand::Rng;
use qlpipe::glam::{Vec2, Vec4, vec2};
use qlpipe::{Mesh, Topology};

#[derive(Clone, Default)]
pub struct Figure {
    vertices: Vec<Vertex>,
    pub corners: Vec<[u16; 3]>,
}

impl Figure {
    pub fn triangles(&self) -> impl Iterator<Item = Triangle> {
        self.corners.iter().map(|corners| corners.map(|corner| self.vertices[usize::from(corner)]))
    }

    pub fn mesh(&self) -> Mesh {
        let (positions, (colors, shades)): (Vec<_>, (Vec<_>, Vec<_>)) =
            self.vertices.iter().map(|vertex| (vertex.clip, (vertex.color, vertex.shade))).unzip();
        let mesh = mesh(Topology::Triangles, &positions).attribute("color", &colors).attribute("shade", &shades);
        mesh.indices(self.corners.as_flattened())
    }

    fn push(&mut self, triangle: Triangle) {
        self.corners.push([0, 1, 2].map(|corner| self.vertices.len() as u16 + corner));
        self.vertices.extend(triangle);
    }
}

/// Makes figures for an image of one size.
pub struct FigureGenerator<'a> {
    pub random: &'a mut Rng,
    pub size: [u32; 2],
}

impl FigureGenerator<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// Steps to a pixel. Coarse grids put many samples exactly on edges.
    fn grid(&mut self) -> f32 {
        self.pick(&[2.0, 16.0, 256.0])
    }

    fn extent(&self) -> Vec2 {
        Vec2::from(self.size.map(|side| side as f32))
    }

    fn anywhere(&mut self) -> Vec2 {
        self.extent() * vec2(self.random.f32(), self.random.f32())
    }

    fn near(&mut self, point: Vec2, reach: f32, grid: f32) -> Vec2 {
        let offset = vec2(between(self.random, -1.0, 1.0), between(self.random, -1.0, 1.0));
        ((point + reach * offset) * grid).round() / grid
    }

    /// Half of the time, one of the few depths that other figures and the depth image have too.
    fn level(&mut self) -> Option<f32> {
        self.random.bool().then(|| f32::from(self.random.u8(1..4)) / 4.0)
    }

    fn color(&mut self) -> Vec4 {
        let color = Vec4::from([(); 4].map(|()| f32::from(self.random.u8(..)))) / 255.0;
        color.with_w(self.pick(&[0.0, 1.0, color.w, color.w, color.w, color.w, color.w, color.w]))
    }

    fn vertex(&mut self, point: Vec2, depth: f32) -> Vertex {
        let clip = at(self.size, point, depth) * self.pick(&[0.5, 1.0, 4.0]);
        Vertex { clip, color: self.color(), shade: self.random.f32() }
    }

    /// The same triangles in other colours.
    pub fn recolored(&mut self, mut figure: Figure) -> Figure {
        figure.vertices.iter_mut().for_each(|vertex| vertex.color = self.color());
        figure
    }

    /// A few triangles of any size, among them slivers, neighbours, and those that need clipping.
    pub fn loose_triangles(&mut self) -> Figure {
        let mut figure = Figure::default();
        for _ in 0..self.random.usize(1..10) {
            let (grid, middle, reach) = (self.grid(), self.anywhere(), self.pick(&[1.5, 6.0, 20.0, 90.0]));
            let mut points = [(); 3].map(|()| self.near(middle, reach, grid));
            let level = self.level();
            let mut depths = [(); 3].map(|()| level.unwrap_or_else(|| self.random.f32()));
            let kind = self.random.u8(..11);
            match kind {
                0 => points[2] = self.near(points[0].midpoint(points[1]), 0.3, grid),
                1 => points[0] = self.near(middle, 200_000.0, 1.0),
                2 => depths[0] = between(self.random, -2.0, 3.0),
                3 => depths[0] = between(self.random, 1.1, 3.0),
                4 => {
                    let reach = self.pick(&[500.0, 3500.0, 15_000.0]);
                    points[0] = self.near(middle, reach, 1.0);
                }
                _ => {}
            }
            let mut triangle = [0, 1, 2].map(|corner| self.vertex(points[corner], depths[corner]));
            match (kind, &figure.vertices[..]) {
                // Behind the eye.
                (3, _) => triangle[0].clip *= -1.0,
                (5 | 6, [.., second, third]) => (triangle[0].clip, triangle[1].clip) = (third.clip, second.clip),
                _ => {}
            }
            triangle.rotate_left(self.random.usize(..3));
            figure.push(triangle);
        }
        figure
    }

    /// A crumpled sheet of hundreds of small triangles that share their vertices. It may run through the near plane.
    pub fn grid_mesh(&mut self) -> Figure {
        let (grid, cell, level) = (self.grid(), self.pick(&[0.4, 0.7, 1.0, 1.5, 2.5, 4.0]), self.level());
        let (columns, rows) = (self.random.u16(8..30), self.random.u16(8..20));
        let origin = self.anywhere() - cell * vec2(columns.into(), rows.into()) / 2.0;
        let (crumpling, depth) = (cell * self.pick(&[0.0, 0.3, 1.0]), self.pick(&[-0.05, 0.2, 0.45, 0.7]));
        let mut figure = Figure::default();
        for (x, y) in each_pixel([u32::from(columns) + 1, u32::from(rows) + 1]) {
            let point = self.near(origin + cell * vec2(x as f32, y as f32), crumpling, grid);
            let depth = level.unwrap_or_else(|| depth + 0.01 * x as f32 + 0.01 * self.random.f32());
            figure.vertices.push(self.vertex(point, depth));
        }
        for top in (0..rows).flat_map(|y| (0..columns).map(move |x| y * (columns + 1) + x)) {
            let bottom = top + columns + 1;
            figure.corners.extend([[top, bottom, top + 1], [bottom + 1, top + 1, bottom]]);
        }
        figure
    }

    /// Hundreds of separate small triangles over one another, with a larger one now and then.
    pub fn tiny_triangles(&mut self) -> Figure {
        let (middle, spread, level) = (self.anywhere(), self.pick(&[4.0, 16.0, 70.0]), self.level());
        let mut figure = Figure::default();
        for _ in 0..self.random.usize(100..500) {
            let reach = if self.random.u8(..50) == 0 { 12.0 } else { self.pick(&[0.3, 0.6, 1.0, 2.0, 3.0, 4.5]) };
            let (middle, grid) = (self.near(middle, spread, 256.0), self.grid());
            figure.push([(); 3].map(|()| {
                let (point, depth) = (self.near(middle, reach, grid), level.unwrap_or_else(|| self.random.f32()));
                self.vertex(point, depth)
            }));
        }
        figure
    }

    /// `count` layers that each cover much or all of the image, whose depths run from `first` to `last`. Some are at
    /// the depth of the one before, and some lean through their neighbours.
    pub fn layers(&mut self, count: u8, [first, last]: [f32; 2]) -> Figure {
        let (mut figure, mut depth) = (Figure::default(), first);
        for layer in 0..count {
            if self.random.u8(..4) > 0 {
                depth = first + (last - first) * f32::from(layer) / f32::from(count);
            }
            let (grid, lean, reach) = (self.grid(), self.pick(&[0.0, 0.0, 0.01, 0.1]), self.pick(&[0.0, 0.1, 0.4]));
            let [a, b, c, d] = [Vec2::ZERO, Vec2::Y, Vec2::X, Vec2::ONE].map(|corner| {
                let point = self.near(corner * self.extent(), reach * self.extent().max_element(), grid);
                let depth = depth + lean * between(self.random, -1.0, 1.0);
                self.vertex(point, depth)
            });
            if self.random.u8(..4) > 0 {
                figure.push([a, b, c]);
                figure.push([d, c, b]);
            } else {
                let points = [vec2(-0.25, -0.25), vec2(-0.25, 2.5), vec2(2.5, -0.25)];
                figure.push(points.map(|point| self.vertex((point * self.extent()).round(), depth)));
            }
        }
        figure
    }
}
