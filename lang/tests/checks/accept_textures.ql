// The types of the methods of textures and storage images.
@uniform static row: Texture1D
@uniform static layers: UTexture2DArray
@uniform static skies: TextureCubeArray
@uniform static volume: ITexture3D
@uniform static samples: Texture2DMS
@uniform static counts: UImage2DArray

fn methods(v: Vec4) {
    let a = row.sample(v.x, offset: 1) //~ type Vec4
    let b = row.size() //~ type I32
    let c = layers.gather(v.xyz, 2, ivec2(1)) //~ type UVec4
    let d = layers.lod(v.xyz) //~ type Vec2
    let e = skies.sample_grad(v, v.xyz, v.xyz) //~ type Vec4
    let f = skies.size(1) //~ type IVec3
    let g = volume.fetch(ivec3(0)) //~ type IVec4
    let h = samples.fetch(ivec2(0), samples.samples() - 1) //~ type Vec4
    let i = counts.atomic_compare_exchange(ivec3(0), 1, 2) //~ type U32
    counts.store(ivec3(0), counts.load(counts.size() - 1))
}
