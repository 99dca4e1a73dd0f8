// `Vector`, `IVec2`, `Rect` and `Collision`. A size is a count of points.
package main

type Vector struct{ x, y Fixed }

func (a Vector) add(b Vector) Vector  { return Vector{a.x + b.x, a.y + b.y} }
func (a Vector) scale(s Fixed) Vector { return Vector{mul(a.x, s), mul(a.y, s)} }
func (a Vector) dot(b Vector) Fixed   { return mul(a.x, b.x) + mul(a.y, b.y) }
func (a Vector) length() Fixed        { return root(a.dot(a)) }

func (a Vector) normalize() Vector {
	if size := a.length(); size != 0 {
		return a.scale(div(one, size))
	}
	return a
}

func (a Vector) rotate(r Fixed) Vector {
	c, s := cos(r), sin(r)
	return Vector{mul(a.x, c) - mul(a.y, s), mul(a.x, s) + mul(a.y, c)}
}

type Rect[T int | Fixed] struct{ x, y, w, h T }

func (r Rect[T]) contains(x, y T) bool { return x >= r.x && x < r.x+r.w && y >= r.y && y < r.y+r.h }
func (r Rect[T]) intersects(o Rect[T]) bool {
	return r.x < o.x+o.w && o.x < r.x+r.w && r.y < o.y+o.h && o.y < r.y+r.h
}

func within(dx, dy, r int) bool { return dx*dx+dy*dy <= r*r }

func main() {
	measure(Cases{
		"Vector.add, scale and dot": func(n int) Round {
			xs := amounts(n, 100)
			return func() (sum int) {
				for i, x := range xs {
					v := Vector{x, xs[n-1-i]}
					sum += int(v.add(Vector{one, 2 * one}).dot(v.scale(one / 8)))
				}
				return
			}
		},
		"Vector.length and normalize": func(n int) Round {
			xs := amounts(n, 100)
			return func() (sum int) {
				for i, x := range xs {
					v := Vector{x, xs[n-1-i]}
					sum += int(v.length() + v.normalize().x)
				}
				return
			}
		},
		"Vector.rotate and angle": func(n int) Round {
			xs := amounts(n, 100)
			return func() (sum int) {
				for i, x := range xs {
					v := Vector{x, xs[n-1-i]}
					turned := v.rotate(x)
					sum += int(atan2(turned.y, turned.x))
				}
				return
			}
		},
		"IVec2.manhattan and within": func(n int) Round {
			xs := numbers(n, 300)
			return func() (sum int) {
				for i, x := range xs {
					y := xs[n-1-i]
					sum += abs(x-150) + abs(y-100) + bit(within(x-90, y-90, 80))
				}
				return
			}
		},
		"Rect.contains and intersects": func(n int) Round {
			xs := amounts(n, 100)
			return func() (sum int) {
				for i, x := range xs {
					r := Rect[Fixed]{x, xs[n-1-i], 30 * one, 20 * one}
					sum += bit(r.contains(50*one, 50*one)) + bit(r.intersects(Rect[Fixed]{40 * one, 40 * one, 25 * one, 25 * one}))
				}
				return
			}
		},
		"Collision.rects and circles": func(n int) Round {
			xs := numbers(n, 300)
			return func() (sum int) {
				for i, x := range xs {
					y := xs[n-1-i]
					sum += bit(Rect[int]{x, y, 60, 60}.intersects(Rect[int]{100, 100, 90, 90})) + bit(within(x-90, y-90, 80))
				}
				return
			}
		},
	}, nil)
}
